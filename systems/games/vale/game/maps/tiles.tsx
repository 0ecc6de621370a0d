<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="vale" tilewidth="16" tileheight="16" tilecount="512" columns="32">
 <image source="../art/tiles.png" width="512" height="256"/>
 <tile id="92">
  <animation>
   <frame tileid="92" duration="350"/>
   <frame tileid="93" duration="350"/>
   <frame tileid="94" duration="350"/>
   <frame tileid="95" duration="350"/>
  </animation>
 </tile>
 <tile id="96">
  <animation>
   <frame tileid="96" duration="350"/>
   <frame tileid="97" duration="350"/>
   <frame tileid="98" duration="350"/>
   <frame tileid="99" duration="350"/>
  </animation>
 </tile>
 <tile id="145">
  <animation>
   <frame tileid="145" duration="160"/>
   <frame tileid="146" duration="160"/>
   <frame tileid="147" duration="160"/>
  </animation>
 </tile>
 <tile id="234">
  <animation>
   <frame tileid="234" duration="180"/>
   <frame tileid="236" duration="180"/>
   <frame tileid="238" duration="180"/>
  </animation>
 </tile>
 <tile id="235">
  <animation>
   <frame tileid="235" duration="180"/>
   <frame tileid="237" duration="180"/>
   <frame tileid="239" duration="180"/>
  </animation>
 </tile>
 <tile id="266">
  <animation>
   <frame tileid="266" duration="180"/>
   <frame tileid="268" duration="180"/>
   <frame tileid="270" duration="180"/>
  </animation>
 </tile>
 <tile id="267">
  <animation>
   <frame tileid="267" duration="180"/>
   <frame tileid="269" duration="180"/>
   <frame tileid="271" duration="180"/>
  </animation>
 </tile>
</tileset>
