//! Notes each frame that a room publishes, whether or not anyone gets it.

use super::machine;
use vivarium_bus::{Mailbox, Bus, MessageBus, Subscription, Topic, message};
use vivarium_base::lock;
use bytes::Bytes;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use vivarium_sync::{Frame, Tick};

pub struct Published {
    pub at: Duration,
    pub room: Arc<str>,
    pub instance: u64,
    pub tick: Tick,
    pub is_keyframe: bool,
    /// Its process has had a full disk, so a room that is not rated may be playing on unrecorded.
    pub may_be_unrecorded: bool,
}

#[derive(Default)]
pub struct Testimony {
    pub frames: Vec<Published>,
    everything: DefaultHasher,
}

impl Testimony {
    /// Of every message, and when it was sent.
    pub fn digest(&self) -> u64 {
        self.everything.finish()
    }
}

pub struct Witness(pub Bus, pub Arc<Mutex<Testimony>>);

impl MessageBus for Witness {
    fn subscribe(&self, topic: Topic, room: &Arc<str>, address: &Mailbox) -> Subscription {
        self.0.subscribe(topic, room, address)
    }

    fn publish(&self, topic: Topic, room: &Arc<str>, bytes: Bytes) {
        let (machine, mut testimony) = (machine().unwrap(), lock(&self.1));
        (machine.now.get(), room, &bytes).hash(&mut testimony.everything);
        if topic == Topic::Frames {
            let frame: Frame = message::open(&bytes).unwrap();
            testimony.frames.push(Published {
                at: machine.now.get(),
                room: room.clone(),
                instance: frame.run.instance,
                tick: frame.tick,
                is_keyframe: frame.manifest.is_some(),
                may_be_unrecorded: machine.has_failed_a_write.get(),
            });
        }
        self.0.publish(topic, room, bytes);
    }
}
