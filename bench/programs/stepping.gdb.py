"""The half of `bench/stepping.py` that runs inside gdb, which adds the call of `main`."""

import json

import gdb

MOST_STEPS = 250  # in one call
DEPTH = 3  # of the backtraces that are compared


def register(frame, name):
    return int(frame.read_register(name)) % 2**64


def stop_at(address):
    return gdb.Breakpoint(f"*{address}", internal=True)


def unwound(saved):
    """What gdb says of the callers."""
    gdb.invalidate_cached_frames()  # where gdb has met an error, a second try may get further
    frame = gdb.newest_frame().older()
    try:
        found = {name: register(frame, name) for name in ["sp", *saved]}
    except (gdb.error, AttributeError):
        return {}
    found["backtrace"] = []
    while frame and len(found["backtrace"]) < DEPTH:
        found["backtrace"].append(frame.pc())
        try:
            frame = frame.older()
        except gdb.error:  # as past `_start` on RISC-V. Elsewhere, the backtrace is then too short.
            break
    return found


class Call:
    def __init__(self, function, saved):
        self.start, self.size, self.name = function
        frame = gdb.newest_frame()
        self.stack = register(frame, "sp")
        self.truth = unwound(saved) | {name: register(frame, name) for name in saved}
        self.steps = 0
        self.awaited = None  # while it calls: the address and the stack pointer of the return
        self.breakpoint = None

    def holds(self, address):
        return self.start <= address < self.start + self.size

    def wait(self, awaited):
        if self.breakpoint:
            self.breakpoint.delete()
        self.awaited, self.breakpoint = awaited, awaited and stop_at(awaited[0])


def follow(call, saved, calling, checked, faults):
    """Steps until the function calls or leaves. Returns whether it calls."""
    while True:
        frame = gdb.newest_frame()
        address = frame.pc()
        call.steps += 1
        has_left = not call.holds(address) or (address == call.start and call.steps > 1)
        if has_left or call.steps > MOST_STEPS:
            return False
        if address not in checked:
            instruction = frame.architecture().disassemble(address)[0]
            checked[address] = call.name, instruction
            found = unwound(saved)
            if wrong := [key for key in call.truth if found.get(key) != call.truth[key]]:
                faults.append(f"{call.name}+{address - call.start}: wrong {', '.join(wrong)}")
        instruction = checked[address][1]
        opcode, stack = instruction["asm"].split()[0], register(frame, "sp")
        if opcode in calling:
            call.wait((address + instruction["length"], stack))
        gdb.execute("stepi", to_string=True)
        if opcode in calling:
            return True
        if opcode == "ret":  # perhaps into another call of the same function
            return False


def main(functions, landing, leaving, saved, second, calling):
    for setting in ("breakpoint always-inserted on", "backtrace past-main on"):
        gdb.execute(f"set {setting}")
    gdb.execute("set suppress-cli-notifications on")
    gdb.execute("set trust-readonly-sections on")
    starts = {each[0]: each for each, _ in functions}
    entries = {each[0]: [stop_at(each[0]), calls] for each, calls in functions}
    jumps = [stop_at(address) for address in landing + leaving]
    stack, checked, faults, pad = [], {}, [], None
    while gdb.selected_inferior().pid and (entries or stack):
        frame = gdb.newest_frame()
        address, top = frame.pc(), register(frame, "sp")
        resumes = bool(stack) and stack[-1].awaited == (address, top)
        if address in landing:  # an exception is about to land
            pad = register(frame, second)
            gdb.Breakpoint(f"*{pad}", internal=True, temporary=True)
        elif address == pad or address in leaving:
            while stack and (address != pad or stack[-1].stack <= top):
                stack.pop().wait(None)
            resumes, pad = bool(stack) and stack[-1].holds(address), None
            resumes = resumes and stack[-1].awaited[1] == top
        elif address in entries and not resumes:
            stack.append(Call(starts[address], saved))
            entries[address][1] -= 1
            if not entries[address][1]:
                entries.pop(address)[0].delete()
            resumes = True
        if resumes:
            stack[-1].wait(None)
            if not follow(stack[-1], saved, calling, checked, faults):
                stack.pop()
        else:
            for each in jumps:  # they matter only to a call that is being followed
                each.enabled = bool(stack)
            gdb.execute("continue", to_string=True)
    counts = {}
    for name, _ in checked.values():
        counts[name] = counts.get(name, 0) + 1
    print("\nverdict", json.dumps([counts, faults]))
