//! The seccomp filter of a bot that is a process. The namespaces already hide the machine from it. This keeps it to one process, and
//! away from memory that no limit counts and from the parts of the kernel that it has no use for.

/// A program of classic BPF, as bubblewrap reads it.
#[cfg(target_os = "linux")]
pub fn program() -> anyhow::Result<Vec<u8>> {
    use anyhow::Context;
    use libc::*;
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
    };
    use std::collections::BTreeMap;

    let processes = [SYS_clone3, SYS_unshare, SYS_setns, SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev];
    let memory = [SYS_memfd_create, SYS_shmget, SYS_msgget, SYS_semget, SYS_mq_open, SYS_userfaultfd];
    let kernel =
        [SYS_bpf, SYS_perf_event_open, SYS_io_uring_setup, SYS_keyctl, SYS_add_key, SYS_request_key, SYS_mount];
    // A bot that lowered its priority could starve for ever, and never use up its time.
    let others = [SYS_socket, SYS_setpriority, SYS_sched_setscheduler, SYS_sched_setattr];
    let denied = [&processes[..], &memory, &kernel, &others].concat();
    let mut rules = BTreeMap::from_iter(denied.into_iter().map(|call| (call, Vec::new())));
    let is_no_thread =
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(CLONE_THREAD as u64), 0)?;
    rules.insert(SYS_clone, vec![SeccompRule::new(vec![is_no_thread])?]);
    #[cfg(target_arch = "x86_64")]
    {
        rules.extend([SYS_fork, SYS_vfork].map(|call| (call, Vec::new())));
        // A kernel may also take each call under this number of the x32 interface.
        const X32: i64 = 1 << 30;
        rules.extend(rules.clone().into_iter().map(|(call, conditions)| (call | X32, conditions)));
    }
    let architecture = std::env::consts::ARCH.try_into().context("the sandbox has no filter for this processor")?;
    // On this error, the C library makes its threads with `clone`, whose flags a filter can read.
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32), architecture)?;
    let mut bytes = Vec::new();
    for instruction in BpfProgram::try_from(filter)? {
        bytes.extend(instruction.code.to_ne_bytes());
        bytes.extend([instruction.jt, instruction.jf]);
        bytes.extend(instruction.k.to_ne_bytes());
    }
    Ok(bytes)
}

#[cfg(not(target_os = "linux"))]
pub fn program() -> anyhow::Result<Vec<u8>> {
    anyhow::bail!("the sandbox needs Linux")
}
