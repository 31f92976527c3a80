"""Runs each program natively, under hotmiss and under Cachegrind, and prints how they compare."""

import argparse
import collections
import hashlib
import math
import os
import re
import socket
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.dont_write_bytecode = True
import programs

EVENTS = {"instructions": ["Ir"], "l1d-miss": ["D1mr", "D1mw"], "l2-miss": ["DLmr", "DLmw"]}
NEGLIGIBLE_PER_INSTRUCTION = 0.1 / 1000
NAMELESS = "(nameless)"

# Cachegrind counts each iteration of a rep instruction, and hides AVX-512, so the C library is told to use neither.
THRESHOLDS = "x86_rep_movsb_threshold", "x86_rep_stosb_threshold", "x86_non_temporal_threshold"
TUNABLES = *(f"{name}=0x7fffffff" for name in THRESHOLDS), "hwcaps=-AVX512F,-AVX512VL,-AVX512BW"
ENVIRONMENT = dict(
    os.environ,
    LC_ALL="C",
    PYTHONHASHSEED="1",
    PERL_HASH_SEED="1",
    GLIBC_TUNABLES=":".join(f"glibc.cpu.{setting}" for setting in TUNABLES),
)
QUIETLY = dict(stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT)


def run(command, client):
    """Returns the seconds that it took, and its CPU seconds."""
    beside = client and subprocess.Popen(client, **QUIETLY)
    started = time.monotonic()
    _, status, usage = os.wait4((process := subprocess.Popen(command, **QUIETLY)).pid, 0)
    seconds = time.monotonic() - started
    process.returncode = status
    if beside:
        beside.kill()
        beside.wait()
    if status:
        sys.exit(f"failed: {command}")
    return seconds, usage.ru_utime + usage.ru_stime


def plain_name(name):
    if re.search(r"^\?\?\?|^\[|0x[0-9a-f]+\]?$|@plt$", name):
        return NAMELESS
    while (shorter := re.sub(r"<[^<>]*>", "", name)) != name:
        name = shorter
    name = name.replace("(anonymous namespace)", "").split("(")[0].rpartition(" ")[2]
    return re.sub(r"^__mem(cpy|move)_.*", "memcpy", re.split(r"[.@]", name)[0])


def cache_options():
    options = []
    for cache in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")):
        level, kind, size, ways = ((cache / name).read_text().strip() for name in ("level", "type", "size", "ways_of_associativity"))
        name = {"1Data": "D1", "1Instruction": "I1", "2Unified": "LL"}.get(level + kind)
        if name:
            options.append(f"--{name}={int(size[:-1]) << 10},{ways},64")
    return options


def read_cachegrind(path):
    figures = {event: collections.Counter() for event in EVENTS}
    for line in open(path, errors="replace"):
        if line.startswith("events:"):
            names = line.split()[1:]
        elif line.startswith("fn="):
            function = plain_name(line[3:].strip())
        elif line[0].isdigit():
            costs = dict(zip(names, map(int, line.split()[1:])))
            for event, parts in EVENTS.items():
                figures[event][function] += sum(costs.get(part, 0) for part in parts)
    return figures


def truth_of(name, command, client):
    """Cachegrind is slow, so its answer is kept until the program, its arguments or the caches change."""
    options = ["--tool=cachegrind", "--cache-sim=yes", *cache_options()]
    identity = repr((options, command[1:] if not client else command[3:])).encode() + Path(command[0]).read_bytes()
    kept = Path(hashlib.sha256(identity).hexdigest()[:16] + ".seconds")
    output = kept.with_suffix(".out")
    if not kept.exists():
        print(f"running {name} under Cachegrind", file=sys.stderr)
        _, cpu_seconds = run(["valgrind", *options, f"--cachegrind-out-file={output}", *command], client)
        kept.write_text(str(cpu_seconds))
    return {"cpu_seconds": float(kept.read_text()), "figures": read_cachegrind(output)}


def read_session(build, session):
    totals, functions = {}, collections.defaultdict(collections.Counter)
    for line in subprocess.check_output([build / "tests/accuracy/shares", session], text=True).splitlines():
        event, function, figure, error = line.split("\t")
        if function:
            functions[event][plain_name(function)] += float(figure)
        else:
            totals[event] = float(figure), float(error)
    return totals, functions


def overlap(ours, theirs):
    our_sum, their_sum = sum(ours.values()), sum(theirs.values())
    return sum(min(figure / our_sum, theirs.get(name, 0) / their_sum) for name, figure in ours.items())


def judge(truth, totals, functions):
    true_totals = {event: sum(truth[event].values()) for event in EVENTS}
    verdict = {"covered": totals["covered"][0], "windows": f"{totals['windows'][0]:.0f}/{totals['attempts'][0]:.0f}"}
    for event, true_total in true_totals.items():
        figure, error = totals[event]
        negligible = true_total < NEGLIGIBLE_PER_INSTRUCTION * true_totals["instructions"]
        if negligible and figure < NEGLIGIBLE_PER_INSTRUCTION * totals["instructions"][0]:
            continue
        verdict[event] = {
            "off": figure / true_total - 1,
            "error": error / true_total,
            "inside": abs(figure - true_total) <= error,
            "overlap": overlap(functions[event], truth[event]),
            "same top": bool(functions[event]) and functions[event].most_common(1)[0][0] == max(truth[event], key=truth[event].get),
        }
    return verdict


def print_row(name, verdict, slowdown, peer_slowdown):
    cells = [f"{v['off']:+.0%} ±{v['error']:.0%}" if (v := verdict.get(event)) else "both < 0.1" for event in EVENTS]
    shares = "/".join(f"{v['overlap'] * 100:.0f}" if (v := verdict.get(event)) else "-" for event in EVENTS)
    top = ("same" if verdict["l2-miss"]["same top"] else "OTHER") if "l2-miss" in verdict else "-"
    print(f"{name:14}{cells[0]:>12}{cells[1]:>12}{cells[2]:>13}{shares:>13}{top:>7}{verdict['covered']:9.0%}"
          f"{verdict['windows']:>9}{slowdown:9.2f}x{peer_slowdown:10.1f}x", flush=True)


def print_summary(verdicts, speedups):
    for event in EVENTS:
        judged = [verdict[event] for verdict in verdicts if event in verdict]
        offs = [abs(one["off"]) for one in judged]
        if judged:
            print(f"{event}: median error {statistics.median(offs):.1%}, worst {max(offs):.0%}; of {len(offs)} runs, "
                  f"{sum(off <= 0.2 for off in offs)} within 20%, {sum(one['inside'] for one in judged)} with the truth "
                  f"inside the error, {sum(one['overlap'] >= 0.85 for one in judged)} with 85% overlap")
    if speedups:
        print(f"real programs: {math.exp(statistics.mean(map(math.log, speedups))):.1f}x faster than Cachegrind (geometric mean)")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--runs", type=int, default=1, help="0 only fills the cache of Cachegrind's answers")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    (build / "accuracy").mkdir(exist_ok=True)
    os.chdir(build / "accuracy")
    programs.make_inputs(Path())

    print(f"{'program':14}{'instructions':>12}{'L1D misses':>12}{'L2 misses':>13}{'overlap, %':>13}{'top L2':>7}"
          f"{'covered':>9}{'windows':>9}{'hotmiss':>10}{'Cachegrind':>11}")
    verdicts, speedups = [], []
    for name, is_real, command, client in programs.programs(build, free_port()):
        if not re.search(arguments.only, name):
            continue
        truth = truth_of(name, command, client)
        if arguments.runs:
            native_seconds, native_cpu_seconds = run(command, client)
        for number in range(arguments.runs):
            session = f"{name.replace(' ', '-')}.{number}.hms"
            seconds, _ = run([build / "hotmiss", "record", "-o", session, "--", *command], client)
            verdicts.append(judge(truth["figures"], *read_session(build, session)))
            print_row(name, verdicts[-1], seconds / native_seconds, truth["cpu_seconds"] / native_cpu_seconds)
            if is_real:
                speedups.append(truth["cpu_seconds"] / seconds)
    print_summary(verdicts, speedups)


if __name__ == "__main__":
    main()
