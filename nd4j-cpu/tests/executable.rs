//! What compiled loops ask of the system. It sees the whole process, hence its own binary.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use nd4j_cpu::prelude::*;
use nd4j_cpu::{VectorLevel, set_compiled_loops};

/// The permissions and the size of each mapping that can run, and is of no file.
fn code() -> Vec<(String, usize)> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let describe = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [range, rights, _, _, _] if rights.contains('x') => {
            let ends =
                Vec::from_iter(range.split('-').map(|it| usize::from_str_radix(it, 16).unwrap()));
            Some((rights.to_owned(), ends[1] - ends[0]))
        }
        _ => None,
    };
    maps.lines().filter_map(describe).collect()
}

/// Runs a new program for long enough to earn its compiling.
fn run(steps: u16) {
    let a = Array::full([50_000], 1.0).unwrap();
    let sum = (0..steps).fold(a.expr(), |sum, _| sum * &a + 1.0).sum().unwrap();
    assert_eq!(sum, 50_000.0 * f64::from(steps + 1));
}

/// Makes this thread's requests for executable memory fail, as a hardened service's do.
fn refuse_executable_memory() -> bool {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, libc::SYS_mprotect as u32, 3),
        // The call's third argument.
        step(BPF_LD | BPF_W | BPF_ABS, 32, 0),
        step(BPF_JMP | BPF_JSET, libc::PROT_EXEC as u32, 1),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EACCES as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the calls only read the filter, which outlives them.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program) == 0
    }
}

#[test]
fn code_is_never_writable_and_can_be_done_without() {
    // A tool such as valgrind has code of its own.
    if VectorLevel::best() == VectorLevel::available()[0] || !code().is_empty() {
        return println!(
            "skipped: compiled loops' memory, for want of AVX2 or of a process of our own"
        );
    }
    set_compiled_loops(false);
    run(3);
    assert_eq!(code(), []);
    set_compiled_loops(true);

    let compile = || {
        run(4);
        code()
    };
    assert_eq!(std::thread::spawn(compile).join().unwrap(), [("r-xp".to_owned(), 4096)]);
    assert_eq!(code(), [], "a thread's code ends with it");

    if !refuse_executable_memory() {
        return println!("skipped: a refusal of executable memory, for want of seccomp");
    }
    run(5);
    assert_eq!(code(), []);
}
