//! Finds the files in each folder that are segments of one log, and checks that they make one history.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use vivarium_replay::{Ends, Error, Log};
use vivarium_scene::{file_name, name_of, segment_named};
use vivarium_sync::message::Printable;

/// What is wrong with a file's place in its log, or worth saying about it. The text is safe to print.
pub enum Finding {
    Problem(String),
    Warning(String),
}

#[derive(Clone, Copy)]
struct Member<'a> {
    path: &'a Path,
    segment: u32,
    /// True if it has the name that the server gave it. The disk budget passes over any other.
    is_named: bool,
}

type Findings<'a> = HashMap<&'a Path, Finding>;

/// A file belongs to the log that its name gives, or, if it has been renamed, to the one that its header gives.
pub fn check(files: &[PathBuf]) -> Findings<'_> {
    let mut findings = Findings::new();
    let mut logs = BTreeMap::<(Option<&Path>, u64), Vec<Member>>::new();
    for path in HashSet::<&Path>::from_iter(files.iter().map(PathBuf::as_path)) {
        let named = segment_named(name_of(path));
        let header = Log::open(path).ok().map(|log| log.header().clone());
        let held = header.as_ref().map(|header| (header.run.instance, header.segment));
        if let Some(header) = header.filter(|_| named.is_some() && named != held) {
            let right_name = file_name(header.run.instance, header.segment);
            let problem = format!(
                "it is not the segment that its name says, but {right_name} of the room {}",
                Printable(&header.room)
            );
            findings.insert(path, Finding::Problem(problem));
        }
        if let Some((instance, segment)) = named.or(held) {
            logs.entry((path.parent(), instance)).or_default().push(Member {
                path,
                segment,
                is_named: named.is_some(),
            });
        }
    }
    for ((_, instance), mut members) in logs {
        // Games from `match` and `replay import` are whole in one file each, and two of them can share an instance.
        if members.iter().any(|member| member.is_named || member.segment > 0) {
            members.sort_by_key(|member| (member.segment, !member.is_named, member.path));
            check_log(instance, members, &mut findings);
        }
    }
    findings
}

fn check_log<'a>(instance: u64, mut members: Vec<Member<'a>>, findings: &mut Findings<'a>) {
    members.dedup_by(|copy, original| {
        let is_copy = copy.segment == original.segment;
        if is_copy {
            let problem =
                format!("it doubles segment {}, which is in {}", copy.segment, Printable(name_of(original.path)));
            findings.insert(copy.path, Finding::Problem(problem));
        }
        is_copy
    });
    let mut before: Option<(Member, Option<Ends>)> = None;
    for (place, &member) in members.iter().enumerate() {
        // A file that holds another segment, or is damaged, fails by itself and says nothing of its neighbours.
        let is_misplaced = findings.contains_key(member.path);
        let read = (members.len() > 1 && !is_misplaced).then(|| Log::open(member.path).and_then(Ends::read));
        let is_empty = matches!(&read, Some(Err(Error { fault, .. })) if fault.is_unwritten());
        let ends = read.and_then(Result::ok);
        let finding = if is_empty && place + 1 < members.len() {
            Some(Finding::Problem("it has been emptied: it holds no tick, though later segments follow it".into()))
        } else {
            check_link(instance, before.as_ref(), member, ends.as_ref())
        };
        if let Some(finding) = finding.filter(|_| !is_misplaced) {
            findings.insert(member.path, finding);
        }
        before = Some((member, ends));
    }
}

fn check_link(
    instance: u64,
    before: Option<&(Member, Option<Ends>)>,
    member: Member,
    ends: Option<&Ends>,
) -> Option<Finding> {
    let expected = before.map_or(0, |(before, _)| before.segment + 1);
    let both = ends.zip(before.and_then(|(_, ends)| ends.as_ref()));
    if member.segment == expected || both.is_some_and(|(ends, earlier)| ends.follows_a_gap_after(earlier)) {
        return both.and_then(|(ends, earlier)| ends.check_after(earlier).err()).map(Finding::Problem);
    }
    // It is there, but was not asked about.
    if member.path.with_file_name(file_name(instance, member.segment - 1)).exists() {
        return None;
    }
    let absent = match member.segment - 1 {
        last if last == expected => format!("segment {last} is"),
        last => format!("segments {expected} to {last} are"),
    };
    Some(match before {
        Some((before, _)) if before.is_named => Finding::Problem(format!("{absent} missing before this one")),
        _ => Finding::Warning(format!("{absent} not here; the disk budget removes a log's first segments")),
    })
}
