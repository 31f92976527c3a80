"""The programs that replay is compared with Cachegrind on, and their inputs."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

PYTHON = """
table = {}
for i in range(1500000):
    table[str(i * 2654435761 % 4294967291)] = i
total = 0
for round in range(1):
    for i in range(1500000):
        total += table[str((i * 7919 % 1500000) * 2654435761 % 4294967291)]
print(total)
"""

SQL = """
create table orders(id integer primary key, customer integer, amount integer, note text);
create table customers(id integer primary key, region integer, name text);
with recursive n(i) as (select 1 union all select i + 1 from n where i < 1300000)
  insert into orders select i, i * 7919 % 200000, i * 31 % 1000, printf('%x', i * 2654435761) from n;
with recursive n(i) as (select 0 union all select i + 1 from n where i < 199999)
  insert into customers select i, i % 50, printf('customer %d', i) from n;
create index by_customer on orders(customer);
create index by_note on orders(note);
select region, sum(amount), max(note) from customers join orders on customer = customers.id group by region;
"""

CPP = """
#include <map>
#include <regex>
#include <string>
int count(const std::string &text, const char *pattern) {
    std::regex expression(pattern);
    std::map<std::string, int> seen;
    for (std::sregex_iterator at(text.begin(), text.end(), expression), end; at != end; ++at)
        seen[at->str()]++;
    return seen.size();
}
"""

PERL = """
my %count;
open my $text, '<', 'large.txt' or die;
while (<$text>) { $count{$1}++ while /(\\w+)/g; }
print scalar(keys %count), "\\n";
"""

AWK = "{ for (i = 2; i <= NF; i++) pairs[$(i - 1) $i]++ } END { for (pair in pairs) n += pairs[pair] > 1; print n }"

JQ = '[inputs | split(" ") | {first: .[0], words: .}] | group_by(.first) | map(.[].words | length) | add'

LUA = """
local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
local kept, total = tree(17), 0
for depth = 6, 16, 2 do
  for _ = 1, 1 << (20 - depth) do total = total + size(tree(depth)) end
end
print(total + size(kept))
"""

# The server is what is measured, so the client starts apart from it.
REDIS_CLIENT = """
until redis-cli -p $0 ping; do sleep 0.05; done
redis-benchmark -p $0 -t set,get -n 100000 -r 100000 -q
redis-cli -p $0 shutdown nosave
"""


def write_text(path, megabytes):
    generator = random.Random(megabytes)
    words = ["".join(generator.choices("etaoinshrdlucmfwyp", k=generator.randint(2, 10))) for _ in range(50000)]
    with open(path, "w") as file:
        while file.tell() < megabytes << 20:
            line = (words[int(len(words) * generator.random() ** 4)] for _ in range(generator.randint(2, 9)))
            print(*line, file=file)


def make_inputs(folder):
    for name, megabytes in ("small.txt", 5), ("large.txt", 40):
        if not (folder / name).exists():
            write_text(folder / name, megabytes)
    (folder / "join.sql").write_text(SQL)
    if not (folder / "regex.ii").exists():
        subprocess.run(["g++", "-O2", "-E", "-xc++", "-", "-o", folder / "regex.ii"], input=CPP.encode(), check=True)


def programs(build, redis_port):
    """Each is a name, whether it is a real program, its command, and a client to run beside it."""
    workloads = str(Path(build) / "tests/programs/workloads")
    cc1plus = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    own = [
        ("chase in L2", "chase 192 1000"),
        ("chase 4 MiB", "chase 4096 240"),
        ("chase 256 MiB", "chase 262144 18"),
        ("matrix 1008", "matrix 1008 4400"),
        ("matrix 1024", "matrix 1024 800"),
        ("AVX2", "vectors 4096 26000"),
        ("memcpy", "copies 8192 16000"),
        ("phases", "phases 8192 200"),
        ("bursts", "bursts 8192 32"),
        ("4 threads", "threads 8192 800"),
    ]
    inlined = [("three loops", "loops 130"), ("graph search", "search 60")]
    real = [
        ("xz", ["xz", "-6", "-T1", "-c", "small.txt"]),
        ("zstd", ["zstd", "-12", "--single-thread", "--no-asyncio", "-c", "large.txt"]),
        ("gzip", ["gzip", "-9", "-c", "large.txt", "large.txt"]),
        ("sort", ["sort", "--parallel=1", "-k2", "large.txt", "large.txt", "large.txt"]),
        ("python3", [sys.executable, "-c", PYTHON]),
        ("perl", ["perl", "-e", PERL]),
        ("sqlite3", ["sqlite3", ":memory:", ".read join.sql"]),
        ("cc1plus", [cc1plus, "-fpreprocessed", "-quiet", "-O2", "regex.ii", "-o", "/dev/null"]),
        ("bzip2", ["bzip2", "-c", "large.txt"]),
        ("gawk", ["gawk", AWK, "small.txt", "small.txt"]),
        ("jq", ["jq", "-Rn", JQ, "small.txt", "small.txt", "small.txt"]),
        ("lua", ["lua5.4", "-e", LUA]),
    ]
    redis = [shutil.which("redis-server"), "--port", str(redis_port), "--bind", "127.0.0.1", "--save", "", "--hz", "1"]
    return (
        [(name, False, [workloads, *arguments.split()], None) for name, arguments in own]
        + [(name, False, [str(Path(build) / "tests/programs/inlined"), *arguments.split()], None) for name, arguments in inlined]
        + [(name, True, [shutil.which(command[0]), *command[1:]], None) for name, command in real]
        + [("redis", False, redis, ["sh", "-c", REDIS_CLIENT, str(redis_port)])]
    )
