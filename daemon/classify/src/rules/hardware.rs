//! Tools that describe the host's devices, load and sessions.

use super::table::{Program, mild, program, read, routine, unlisted};

pub const PROGRAMS: &[Program] = &[
    program(
        "acpi cpuid x86info biosdecode vpddecode ownership decode-dimms lsusb.py usb-devices \
         lsiio lshal lspcmcia lsclocks hwloc-info clinfo glxinfo vainfo vdpauinfo rocminfo \
         gpustat nvtop ibstat ibstatus ibv_devinfo ibv_devices ibdev2netdev systool tapestat \
         pslog prtstat fincore pidwait w.procps tuptime uprecords rwho ruptime rusers dump-acct \
         dump-utmp ischroot getsubids lid members selinuxenabled getseuser matchpathcon avcstat \
         aa-enabled aa-unconfined aulast aulastlog ausyscall pscap netcap systemd-ac-power \
         sw_vers vm_stat system_profiler xdpyinfo xwininfo xlsclients xdg-user-dir lpinfo \
         ec2metadata ec2-metadata landscape-sysinfo distro-info ubuntu-distro-info \
         debian-distro-info ubuntu-security-status kvm-ok virt-host-validate cpufreq-info \
         lscgroup lssubsys cgget pfetch cpufetch ps_mem compsize sadf tlp-stat edac-util",
        &[read("")],
    ),
    program("nfsstat", &[read("!-z|--zero")]),
    program("ausearch", &[read("!--checkpoint")]),
    program(
        "fastfetch neofetch screenfetch",
        &[read("?--stdout|--off|--logo|-l|-n|-N|--pipe|--json $"), mild("", "describes the host")],
    ),
    program("hwinfo", &[read("!--log|--save-config|--dump-db|--debug")]),
    program(
        "lstopo lstopo-no-graphics hwloc-ls",
        &[read("$"), routine("", "draws the host's layout")],
    ),
    program("upower", &[read("?-e|-d|-i|-m|-v|--enumerate|--dump|--show-info|--monitor*")]),
    program("rfkill", &[read("$"), read("list|event ?-o|-n|-J|-r")]),
    program(
        "turbostat",
        &[read("?-i|-n|-S|-q|--interval|--num_iterations|--Summary|--quiet|--show $")],
    )
    .value_options("-i -n --interval --num_iterations --show"),
    program(
        "powertop nmon collectl",
        &[routine("!--auto-tune", "shows or records the host's load")],
    ),
    program("rocm-smi", &[read("?-a|-i|-t|-u|--show*|--json")]),
    program("wdctl", &[read("!-s|-p|-g|--settimeout|--setpretimeout|--setpregovernor")]),
    program("zramctl", &[read("?-b|-n|--bytes|--output*|--noheadings|--raw $")]),
    program("utmpdump", &[read("!-r|-o|--reverse|--output")]),
    program("lastlog2", &[read("?-u|-b|-t|-a|--user|--before|--time")]),
    program("wtmpdb", &[read("last")]),
    program("capsh", &[read("?--print|--decode|--current|--explain $")]),
    program("mesg", &[read("$"), routine("", "sets who may write to this terminal")]),
    program(
        "stty",
        &[read("?-a|-g|--all|--save $"), read("size|speed ?- $"), mild("", "sets up the terminal")],
    ),
    program("setterm tabs tset", &[routine("", "sets up the terminal")]),
    program("xrandr", &[read("?-q|--query|--list*|--verbose|--current|--prop $")]),
    program("pactl", &[read("list|info|stat|get-* ?-f|--format")]),
    program("aplay arecord", &[read("-l|-L ?- $")]),
    program("amixer", &[read("?-c $"), read("get|sget|scontrols|controls|contents|info ?-")]),
    program("bluetoothctl", &[read("list|show|devices|info|paired-devices|version ?-")]),
    program("udisksctl", &[read("status|dump|monitor")]),
    program("boltctl", &[read("$"), read("list|info|domains")]),
    program("powerprofilesctl", &[read("$"), read("get|list")]),
    program(
        "ras-mc-ctl",
        &[read("?--status|--summary|--errors|--error-count|--layout|--mainboard")],
    ),
    program("gsettings", &[read("get|list-*|range|describe")]),
    program("dconf", &[read("read|list|dump")]),
    program("xdg-mime", &[read("query")]),
    program("lp lpr", &[routine("", "prints {}")]),
    program("ipcmk", &[routine("", "creates shared memory, a queue or a semaphore")]),
    program(
        "bpftool",
        &[
            unlisted("prog dump .. file"),
            read("prog|map|link|net|btf|perf|cgroup show|list|tree|dump ?-j|-p|--json|--pretty"),
            read("prog|map|link|net|version $"),
        ],
    ),
    program(
        "biolatency biosnoop biotop execsnoop opensnoop tcpconnect tcplife tcpretrans \
         tcptop runqlat cachestat execsnoop-bpfcc opensnoop-bpfcc biolatency-bpfcc \
         tcplife-bpfcc",
        &[routine("", "traces what the kernel does")],
    ),
];

#[test]
fn examples() {
    super::check(
        "read rfkill list
        risky rfkill block wifi
        read stty -a
        change stty -echo
        read nfsstat -c
        risky nfsstat --zero
        read ionice -p 1
        change ionice -p 1 -c 3",
    );
}
