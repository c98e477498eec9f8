//! How much memory the system lets this process use.

use std::fs::read_to_string;
use std::path::Path;

/// The least of the limits that Linux publishes, or `usize::MAX` where there is none.
pub(super) fn bytes() -> usize {
    if cfg!(all(target_os = "linux", not(miri))) { least_under(Path::new("/")) } else { usize::MAX }
}

fn least_under(root: &Path) -> usize {
    let read = |path: &Path| read_to_string(root.join(path)).unwrap_or_default();
    let (limits, groups) = (read("proc/self/limits".as_ref()), read("proc/self/cgroup".as_ref()));
    let own = limits.lines().filter_map(|line| {
        let rest = line.strip_prefix("Max address space").or(line.strip_prefix("Max data size"))?;
        rest.split_whitespace().next()?.parse().ok()
    });
    // A group is also bound by those above it. In a container, its own may be mounted as the root.
    let grouped =
        groups.lines().filter_map(|line| match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => {
                Some((Path::new("sys/fs/cgroup"), group, &["memory.max", "memory.high"][..]))
            }
            ("memory", group) => {
                Some((Path::new("sys/fs/cgroup/memory"), group, &["memory.limit_in_bytes"]))
            }
            _ => None,
        });
    let grouped = grouped.flat_map(|(mount, group, files)| {
        let paths = move |group| files.iter().map(move |file| mount.join(group).join(file));
        Path::new(group)
            .ancestors()
            .flat_map(paths)
            .filter_map(|path| read(&path).trim().parse().ok())
    });
    own.chain(grouped).min().unwrap_or(usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        let with = |path: &str, text: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
            least_under(root.path())
        };
        assert_eq!(with("proc/self/cgroup", "4:memory:/old\n0::/a/b\n"), usize::MAX);
        assert_eq!(with("sys/fs/cgroup/a/b/memory.max", "max\n"), usize::MAX);
        assert_eq!(with("sys/fs/cgroup/a/memory.max", "900\n"), 900);
        assert_eq!(with("sys/fs/cgroup/a/b/memory.high", "850\n"), 850);
        assert_eq!(with("sys/fs/cgroup/memory/memory.limit_in_bytes", "800\n"), 800);
        let limits =
            "Max data size  unlimited  unlimited  bytes\nMax address space  700  750  bytes\n";
        assert_eq!(with("proc/self/limits", limits), 700);
    }
}
