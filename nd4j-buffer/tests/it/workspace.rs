use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use nd4j_buffer::prelude::*;
use nd4j_buffer::{LearningPolicy, SpillPolicy, WorkspaceConfiguration};

use crate::refusal;

/// A buffer that takes `kib` KiB of an arena, with its header.
fn kib(kib: usize) -> UInt8Buffer {
    Buffer::zeros(kib * 1024 - 64).unwrap()
}

fn strict() -> WorkspaceConfiguration {
    WorkspaceConfiguration::default().overallocation_percent(0)
}

/// The arena's size, in KiB, after each of a run of cycles with these demands.
fn sizes(configuration: WorkspaceConfiguration, demands: [usize; 4]) -> [usize; 4] {
    let workspace = MemoryWorkspace::with_configuration("w", configuration);
    demands.map(|demand| {
        workspace.scope(|| drop((0..demand).map(|_| kib(1)).collect::<Vec<_>>()));
        workspace.stats().size / 1024
    })
}

#[test]
fn the_policies_decide_the_size() {
    let demands = [10, 20, 5, 40];
    assert_eq!(sizes(WorkspaceConfiguration::default(), demands), [13; 4]);
    assert_eq!(sizes(strict(), [0, 20, 5, 40]), [0, 20, 20, 20]);
    assert_eq!(sizes(strict().learning(LearningPolicy::OverTime(3)), demands), [0, 0, 20, 20]);
    assert_eq!(sizes(strict().initial_size(15 << 10), demands), [15; 4]);
    let growing = strict().spill(SpillPolicy::Reallocate);
    assert_eq!(sizes(growing, demands), [10, 20, 20, 40]);
    assert_eq!(sizes(growing.max_size(25 << 10), demands), [10, 20, 20, 25]);
    assert_eq!(sizes(growing.learning(LearningPolicy::None), demands), [0; 4]);
}

#[test]
fn each_cycle_reuses_the_arena_and_spills_the_rest() {
    let workspace =
        MemoryWorkspace::with_configuration("w", strict().initial_size(3 << 10).max_size(0));
    let addresses = [1, 2, 3].map(|generation| {
        workspace.scope(|| {
            let mut buffers = [kib(2), kib(2), kib(1)];
            let sources = buffers.each_ref().map(Buffer::source);
            assert_eq!(sources, [Source::Workspace, Source::Spill, Source::Workspace]);
            for buffer in &mut buffers {
                assert!(buffer.iter().all(|&byte| byte == 0) && buffer.is_in_scope());
                assert_eq!(buffer.generation_id(), Some(generation));
                buffer.fill(1).unwrap();
            }
            buffers[0].as_ptr()
        })
    });
    assert_eq!(addresses, [addresses[0]; 3]);
    let stats = workspace.stats();
    assert_eq!((stats.spilled_blocks, stats.escaped_blocks, stats.peak_demand), (3, 0, 5 << 10));
}

#[test]
fn a_workspace_that_may_not_spill_measures_once_and_then_fails() {
    let configuration = strict().spill(SpillPolicy::Fail).max_size(4 << 10);
    let workspace = MemoryWorkspace::with_configuration("w", configuration);
    workspace.scope(|| {
        let _held = kib(2);
        assert!(UInt8Buffer::zeros(2048).is_err());
    });
    workspace.scope(|| {
        let _held = kib(1);
        let expected =
            r#"allocate: workspace "w" has 1024 bytes free, needs 1088, and may not spill"#;
        assert_eq!(refusal(UInt8Buffer::zeros(1024)), expected);
        assert_eq!(kib(1).source(), Source::Workspace);
    });
}

#[test]
fn scopes_nest_and_buffers_move_between_them() {
    let [outer, middle, inner] = ["outer", "middle", "inner"].map(MemoryWorkspace::new);
    let home = |buffer: nd4j_buffer::Result<IntBuffer>| {
        let buffer = buffer.unwrap();
        assert_eq!(buffer, [7]);
        buffer.workspace_id().map(str::to_owned).unwrap_or_default()
    };
    let seven = || Buffer::from_slice(&[7]);
    let lasting = seven().unwrap();
    outer.scope(|| {
        middle.scope(|| {
            inner.scope(|| {
                inner.scope(|| {
                    let buffer = seven().unwrap();
                    assert_eq!(home(buffer.leverage()), "middle");
                    assert_eq!(home(buffer.leverage_to(&outer)), "outer");
                    assert_eq!(home(buffer.detach()), "");
                    assert_eq!(lasting.leverage().unwrap().as_ptr(), lasting.as_ptr());
                    assert_eq!(home(lasting.dup()), "inner");
                    assert_eq!(home(MemoryWorkspace::outside(seven)), "");
                });
                assert_eq!(home(seven()), "inner");
                assert_eq!(home(std::thread::spawn(seven).join().unwrap()), "");
            });
        });
        assert_eq!(home(seven().unwrap().leverage()), "");
        assert_eq!(
            refusal(seven().unwrap().leverage_to(&inner)),
            r#"leverage_to: workspace "inner" is not open"#
        );
    });
    for workspace in [outer, middle, inner] {
        assert_eq!((workspace.generation_id(), workspace.stats().escaped_blocks), (1, 0));
    }
}

#[test]
fn writing_a_lasting_buffer_in_a_scope_does_not_attach_it() {
    let mut lasting = IntBuffer::zeros(2).unwrap();
    let _clone = lasting.clone();
    MemoryWorkspace::new("w").scope(|| {
        lasting.fill(1).unwrap();
        lasting.reallocate(3).unwrap();
        let mut temporary = kib(1);
        temporary.reallocate(5).unwrap();
        assert!(temporary.is_attached());
    });
    assert!(lasting == [1, 1, 0] && !lasting.is_attached());
}

#[test]
fn a_buffer_that_outlives_its_scope_stays_valid_and_is_counted() {
    let workspace = MemoryWorkspace::with_configuration("w", strict().initial_size(4096));
    let escaped = [1, 2, 3].map(|value| workspace.scope(|| Buffer::full(100, value).unwrap()));
    workspace.scope(|| assert!(!escaped[2].is_in_scope()));
    assert_eq!(workspace.stats().escaped_blocks, 3);
    drop(workspace);
    for (buffer, value) in escaped.iter().zip(1..) {
        assert_eq!((buffer.as_slice(), buffer.source()), (&[value; 100][..], Source::Workspace));
    }
}

#[test]
fn a_panic_closes_its_scopes_and_sizes_no_arena() {
    let [outer, inner] = ["outer", "inner"].map(MemoryWorkspace::new);
    outer.scope(|| {
        let fail =
            || inner.scope(|| Buffer::from_fn(9, |i| if i < 5 { 0 } else { panic!("on purpose") }));
        assert!(catch_unwind(AssertUnwindSafe(fail)).is_err());
        assert_eq!(kib(1).workspace_id(), Some("outer"));
    });
    assert!(!inner.is_open() && !kib(1).is_attached());
    assert_eq!((inner.stats().size, inner.stats().escaped_blocks), (0, 0));
}

/// Each buffer is filled with one value, so memory that was handed out twice shows as a mixture.
#[test]
fn threads_trade_buffers_between_pool_and_workspaces() {
    let table: [Mutex<Option<(u32, UInt32Buffer)>>; 16] = Default::default();
    let check = |(mark, buffer): &(u32, UInt32Buffer)| assert!(buffer.iter().all(|x| x == mark));
    let trade = |rng: &mut fastrand::Rng| {
        let (mark, bits) = (rng.u32(..), rng.u32(..15));
        let mine = (mark, Buffer::full(rng.usize(..1 << bits), mark).unwrap());
        let theirs = rng.choice(&table).unwrap().lock().unwrap().replace(mine.clone());
        if let Some(mut theirs) = theirs {
            check(&theirs);
            theirs.1.fill(!theirs.0).unwrap();
        }
        check(&mine);
    };
    std::thread::scope(|threads| {
        for seed in 0..8 {
            threads.spawn(move || {
                let mut rng = fastrand::Rng::with_seed(seed);
                let workspace =
                    MemoryWorkspace::with_configuration("w", strict().initial_size(20_000));
                for _ in 0..150 {
                    trade(&mut rng);
                    workspace.scope(|| (0..3).for_each(|_| trade(&mut rng)));
                }
            });
        }
    });
    table.into_iter().filter_map(|slot| slot.into_inner().unwrap()).for_each(|entry| check(&entry));
}
