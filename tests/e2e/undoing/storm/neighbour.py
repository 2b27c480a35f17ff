"""Another program of the same account. It writes files of its own all over a tree, and between
writes it answers the test, with a line of JSON for each line of its input."""
import hashlib
import json
import os
import random
import select
import signal
import stat
import sys
import time

TREE, STORE = os.path.abspath("tree"), os.path.abspath(".ssh-mcp/changes")
random.seed(sys.argv[1])
# By name, a descriptor that follows the file wherever it is moved, and what it should hold.
own = {}
count = 0


def path_of(name):
    """None once something else has deleted or altered it, or taken it out of the tree."""
    handle, content = own[name]
    path = os.readlink(f"/proc/self/fd/{handle}")
    with open(f"/proc/self/fd/{handle}") as file:
        is_intact = os.fstat(handle).st_nlink > 0 and file.read() == content
    return path if is_intact and path.startswith(TREE + "/") else None


def disown(name):
    os.close(own.pop(name)[0])


def make(path, content):
    with open(path, "x") as file:
        file.write(content)
        return [os.open(f"/proc/self/fd/{file.fileno()}", os.O_PATH), content]


def rewrite_by_rename(path, name, content):
    new = make(f"{path}.{count}", content)
    os.rename(f"{path}.{count}", path)
    disown(name)
    own[name] = new


def write():
    global count
    count += 1
    line = f"neighbour {count}\n"
    if len(own) < 12 and random.random() < 0.3:
        directories = [top for top, _, _ in os.walk(TREE) if "/." not in top]
        own[f"w-{count}"] = make(f"{random.choice(directories)}/w-{count}", line)
        return
    if not own:
        return
    name = random.choice(sorted(own))
    path, how = path_of(name), random.random()
    if path and how < 0.03:
        os.unlink(path)
        disown(name)
    elif path and how < 0.1:
        rewrite_by_rename(path, name, line)
    elif path:
        appends = how < 0.7 and len(own[name][1]) < 60
        with open(f"/proc/self/fd/{own[name][0]}", "a" if appends else "w") as file:
            file.write(line)
        own[name][1] = own[name][1] + line if appends else line


def entries(top):
    found = {}
    for directory, directories, files in os.walk(top):
        for path in (f"{directory}/{name}" for name in directories + files):
            state = os.lstat(path)
            if stat.S_ISLNK(state.st_mode):
                content = "link to " + os.readlink(path)
            elif stat.S_ISDIR(state.st_mode):
                content = "directory"
            else:
                with open(path, "rb") as file:
                    content = "file " + hashlib.md5(file.read()).hexdigest()[:12]
            found[path] = {"content": content, "mode": state.st_mode & 0o7777, "inode": state.st_ino}
    return found


def processes():
    """The name and the state of each other process of this account, by its id."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/status") as file:
                fields = dict(line.split(":", 1) for line in file)
        except OSError:
            continue
        if int(fields["Uid"].split()[0]) == os.getuid() and int(pid) != os.getpid():
            found[int(pid)] = (fields["Name"].strip(), fields["State"].split()[0])
    return found


def wait_for_quiet():
    earlier = None
    while True:
        now = processes()
        if now == earlier and all(state in "SZ" and name != "sleep" for name, state in now.values()):
            return
        earlier = now
        time.sleep(0.05)


def kill():
    pids = sorted(pid for pid, (name, _) in processes().items() if name not in ("systemd", "(sd-pam)"))
    for pid in pids[-random.choice([1, 2, 3, 100]):]:
        try:
            os.kill(pid, signal.SIGKILL)
        except OSError:
            pass


def changes():
    """Whether an undo made it, for each id in the store."""
    found = {}
    for name in os.listdir(STORE) if os.path.isdir(STORE) else []:
        try:
            with open(f"{STORE}/{name}/about") as file:
                found[name.split(".")[0]] = "undo" in file.readline()
        except OSError:
            pass
    return found


def look():
    tree = entries(TREE)
    lost = [name for name in own if not path_of(name)]
    names = [os.path.basename(path) for path in tree]
    # A copy that a command has made may later be copied over the original.
    for name in [name for name in own if name in lost or names.count(name) > 1]:
        disown(name)
    return {"tree": tree, "lost": lost, "own": [path_of(name) for name in own], "changes": changes()}


def stored():
    return [entry["content"] for entry in entries(STORE).values()]


while True:
    if not select.select([sys.stdin], [], [], 0.02)[0]:
        try:
            write()
        except (FileNotFoundError, NotADirectoryError):
            pass
        continue
    request = sys.stdin.readline().strip()
    if not request:
        break
    answer = {"look": look, "stored": stored, "kill": kill, "quiet": wait_for_quiet}[request]()
    print(json.dumps(answer), flush=True)
