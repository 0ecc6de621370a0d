// The C library, as vivarium.h declares it. It is `unsafe` because that library's answers are pointers. Each is read at once,
// and none is kept past the call that would end it.

#nullable enable
#pragma warning disable CS0649, CA2101, CA1401

using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Vivarium
{
    internal static unsafe class Native
    {
        private const string Library = "vivarium_c";
        private const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        public sealed class Handle : SafeHandle
        {
            public Handle() : base(IntPtr.Zero, true) { }

            public override bool IsInvalid => handle == IntPtr.Zero;

            protected override bool ReleaseHandle()
            {
                vivarium_close(handle);
                return true;
            }
        }

        public struct Options
        {
            public IntPtr Name, Password, Token, Version;
            public uint Transport;
            public double ReconnectSeconds;
        }

        public struct News
        {
            public byte* What, Sentence, Name, Text, Code, Room, Channel, To;
            public ulong Tick, Id;
            public byte* Body;
            public UIntPtr BodyLength;
            public uint Player, Killer, Place, Status;
            public byte Ok, IsGuest, ByBot;
        }

        /// <summary>A pointer, and the count that follows it.</summary>
        public struct List
        {
            private void* items;
            private UIntPtr count;

            public ReadOnlySpan<T> Of<T>() where T : unmanaged => new ReadOnlySpan<T>(items, checked((int)count));
        }

        public struct Kind
        {
            public byte* Name;
            public byte Shape, Red, Green, Blue;
        }

        public struct Body
        {
            public ulong Id, Link;
            public uint Kind, Owner;
            public double X, Y, Size;
            public List Data;
        }

        public struct Player
        {
            public uint Id;
            public byte* Name;
            public uint Rank;
            public long Points;
            public byte HasWon;
        }

        public struct Value
        {
            public byte* Name;
            public long Number;
        }

        public struct Notice
        {
            public uint Key;
            public List Data;
        }

        public struct Button
        {
            public byte* Label, Command;
        }

        public struct Row
        {
            public int Icon;
            public byte* Label;
            public byte HasNumber;
            public long Number;
            public List Buttons;
        }

        public struct Panel
        {
            public byte* Title, Text;
            public List Rows, Buttons;
        }

        public struct Walls
        {
            public uint Columns, Rows;
            public double TileWidth, TileHeight;
            public bool* Solid;
        }

        public struct Scene
        {
            public ulong Tick;
            public double Width, Height;
            public uint Me;
            public ulong Turn;
            public byte* Result;
            public List Kinds, Bodies, Players, Values;
            public int Team;
            public List Commands;
            public Panel* Panel;
            public Walls* Walls;
            public Point* Velocities;
            public List Notices;
            public byte* Room;
            public double TopSpeed;
            public ulong PanelRevision;
        }

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* vivarium_error();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* vivarium_error_code();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Handle vivarium_new([MarshalAs(Utf8)] string url);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern void vivarium_close(IntPtr client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_start(Handle client, in Options options);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_update(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_request_join(Handle client, [MarshalAs(Utf8)] string room, [MarshalAs(UnmanagedType.I1)] bool watch);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_leave(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Scene* vivarium_scene(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern News* vivarium_poll(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Health vivarium_health(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* vivarium_game_json(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* vivarium_token(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_set_token(Handle client, [MarshalAs(Utf8)] string? token);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ulong vivarium_request(Handle client, [MarshalAs(Utf8)] string method, [MarshalAs(Utf8)] string path, [MarshalAs(Utf8)] string? json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ulong vivarium_fetch_art(Handle client, [MarshalAs(Utf8)] string id);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern ulong vivarium_fetch_scenery(Handle client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_say_on(Handle client, [MarshalAs(Utf8)] string channel, [MarshalAs(Utf8)] string? to, [MarshalAs(Utf8)] string text);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_steer(Handle client, double x, double y);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_look(Handle client, double x, double y);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_act(Handle client, [MarshalAs(Utf8)] string action);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_paint(Handle client, Cell* cells, UIntPtr count, [MarshalAs(UnmanagedType.I1)] bool alive);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_set(Handle client, [MarshalAs(Utf8)] string setting, long value);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_send(Handle client, byte* bytes, UIntPtr length);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_command(Handle client, [MarshalAs(Utf8)] string line);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_command_json(Handle client, [MarshalAs(Utf8)] string name, [MarshalAs(Utf8)] string json);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_field_number(Handle client, uint holder, ulong id, byte* path, out long number);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* vivarium_field_text(Handle client, uint holder, ulong id, byte* path);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.I1)]
        public static extern bool vivarium_field_point(Handle client, uint holder, ulong id, byte* path, out double x, out double y);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* vivarium_fields_json(Handle client, uint holder, ulong id);

        public static ReadOnlySpan<byte> BytesOf(byte* text)
        {
            var length = 0;
            while (text[length] != 0) length++;
            return new ReadOnlySpan<byte>(text, length);
        }

        public static string Read(byte* text) => Encoding.UTF8.GetString(BytesOf(text));

        /// <summary>Throws the library's last error, unless the call has worked.</summary>
        public static void Check(bool hasWorked)
        {
            if (!hasWorked) throw new VivariumException(Read(vivarium_error()), Read(vivarium_error_code()));
        }
    }
}
