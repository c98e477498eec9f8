use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use nd4j_buffer::prelude::*;
use nd4j_buffer::{Block, DataBufferLogEntry, InMemoryInstrumentation, set_instrumentation};
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber, span};

use crate::alone;

fn installed(log: InMemoryInstrumentation) -> Arc<InMemoryInstrumentation> {
    let log = Arc::new(log);
    set_instrumentation(Some(log.clone()));
    log
}

#[test]
fn accounts_follow_each_block_from_the_line_that_made_it() {
    alone(|| {
        let earlier = Block::uninit(8).unwrap();
        drop(Block::uninit(8));
        let log = installed(InMemoryInstrumentation::new());
        let line = line!();
        let block = Block::uninit(8).unwrap();
        let adopted = Buffer::from_vec(vec![0_i16; 10]);
        let cast = adopted.cast::<f64>().unwrap();
        let mut written = cast.clone();
        written.fill(1).unwrap();
        let made = DefaultDataBufferFactory.create_int(3).unwrap();
        let alive = log.still_alive();
        let describe = |entry: &DataBufferLogEntry| {
            assert_eq!((entry.location().file(), entry.backtrace().is_some()), (file!(), false));
            (entry.location().line() - line, entry.bytes(), entry.dtype(), entry.source())
        };
        let expected = [
            (1, 8, None, Source::Pool),
            (2, 20, Some(DataType::I16), Source::Vec),
            (3, 80, Some(DataType::F64), Source::Pool),
            (5, 80, Some(DataType::F64), Source::Pool),
            (6, 12, Some(DataType::I32), Source::Pool),
        ];
        assert_eq!(alive.iter().map(describe).collect::<Vec<_>>(), expected);

        drop((earlier, block, adopted.into_vec()));
        assert_eq!((log.live_bytes(), log.peak_bytes()), (172, 200));
        let ids = [alive[0].id(), alive[2].id(), u64::MAX];
        assert_eq!(ids.map(|id| log.is_destroyed(id)), [Some(true), Some(false), None]);
        log.reset_peak();

        set_instrumentation(None);
        drop((cast, written, made, Block::uninit(999)));
        assert_eq!((log.live_bytes(), log.peak_bytes(), log.destroyed().len()), (0, 172, 5));
    });
}

#[test]
fn history_is_bounded_and_backtraces_are_optional() {
    alone(|| {
        let log = installed(InMemoryInstrumentation::new());
        (0..2000).for_each(|_| drop(Block::uninit(1)));
        assert_eq!(log.destroyed().len(), InMemoryInstrumentation::HISTORY);

        let log = installed(InMemoryInstrumentation::with_backtraces());
        drop(Block::uninit(1));
        assert!(log.destroyed()[0].backtrace().is_some());
    });
}

#[test]
fn an_instrumentation_may_allocate() {
    alone(|| {
        let statuses = Arc::new(Mutex::new(Vec::new()));
        let sink = statuses.clone();
        set_instrumentation(Some(Arc::new(move |entry: &DataBufferLogEntry| {
            drop(Block::uninit(1).unwrap());
            sink.lock().unwrap().push(entry.status().to_string());
        })));
        drop(MemoryWorkspace::new("w").scope(|| Block::uninit(8)));
        assert_eq!(*statuses.lock().unwrap(), ["created", "escaped", "destroyed"]);
    });
}

/// Keeps the level and message of every event.
#[derive(Default)]
struct Messages(Mutex<Vec<String>>);

impl Subscriber for Messages {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message" {
                self.0.lock().unwrap().push(format!("{} {value:?}", event.metadata().level()));
            }
        });
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn an_escape_is_reported_and_traced() {
    alone(|| {
        let messages = Arc::new(Messages::default());
        let _subscribed = tracing::subscriber::set_default(messages.clone());
        drop(Block::uninit(8));
        let log = installed(InMemoryInstrumentation::new());
        let _kept = MemoryWorkspace::new("step").scope(|| {
            drop(Block::uninit(1));
            FloatBuffer::zeros(4)
        });
        let [escaped] = &log.escaped()[..] else { panic!("one block escaped") };
        let text = format!(r#"escaped: 16 bytes of f32 in workspace "step", made at {}"#, file!());
        assert!(escaped.to_string().contains(&text), "{escaped}");
        let expected = [
            "TRACE block created",
            "TRACE block destroyed",
            "TRACE block created",
            "WARN buffers outlive their workspace's scope; detach or leverage them",
            "TRACE block escaped",
        ];
        assert_eq!(*messages.0.lock().unwrap(), expected);
    });
}
