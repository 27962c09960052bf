"""Random branches that are signed off, then handled harmlessly or altered, and judged in a new clone."""

import random
import shutil
import subprocess
from itertools import count

from signoff_support import SIGNERS
from support import Repository

# Code repeats some lines, and those are what make a diff ambiguous.
REPEATED = ["\n", "\n", "}\n", "    return None\n"]
HARMLESS = ["rebase", "rebase", "merge", "squash", "reword"]
SLIPS = ["insert", "delete", "indent", "swap", "move", "mode", "add", "remove", "drop", "undo"]


class History:
    """`main` is this history's model of the base branch: each path's lines."""

    def __init__(self, folder, seed, key):
        self.random, self._numbers = random.Random(seed), count()
        self.folder, self.steps = folder, []
        folder.mkdir()
        self.repo = Repository(folder / "dev")
        subprocess.run(["git", "init", "-q", "--template=", "-b", "topic", self.repo.path], check=True)
        with (self.repo.path / ".git/config").open("a") as config:
            config.write(f'[oboe]\nfsync = false\nsigningKey = "{key.as_posix()}"\n')
            config.write("[maintenance]\nauto = false\n")
        self.git = self.repo.git
        self.main = {f"src/{n}.py": self._lines(20, 60) for n in range(self.random.randint(2, 5))}
        self.first = dict(self.main)
        rules = {
            ".oboe.toml": ['[policy]\ncode_approval = "signed"\n'],
            SIGNERS: [f"lead@example.com {key.with_suffix('.pub').read_text()}"],
        }
        self._import(self._commit("main", self.main | rules) + self._branch())
        if not self.git("diff", "--name-only", "main", "topic"):  # its edits have cancelled each other
            self._import(self._commit("topic", {"new/only.py": self._lines(1, 9)}, "refs/heads/topic^0"))
        self.git("reset", "-q", "--hard")
        self._has_slip_in_merge = False
        self.signed = self._topic()

    def _new_line(self):
        return f"line_{next(self._numbers)} = {self.random.random():.3f}\n"

    def _lines(self, fewest, most):
        number, pick = self.random.randint(fewest, most), self.random
        return [self._new_line()] + [
            pick.choice(REPEATED) if pick.random() < 0.2 else self._new_line() for _ in range(number - 1)
        ]

    def _commit(self, branch, files, parent="", modes=()):
        stream = f"commit refs/heads/{branch}\ncommitter A <a@example.com> 1700000000 +0000\ndata 4\nWork\n"
        stream += f"from {parent}\n" if parent else ""
        for path, lines in files.items():
            text, mode = "".join(lines or ()), "100755" if path in modes else "100644"
            stream += (
                f"D {path}\n" if lines is None else f"M {mode} inline {path}\ndata {len(text)}\n{text}\n"
            )
        return stream

    def _import(self, stream):
        command = ["git", "-C", self.repo.path, "fast-import", "--quiet"]
        subprocess.run(command, input=stream.encode(), check=True)

    def _edited(self, lines, at):
        how = self.random.choice(["insert", "replace", "delete"])
        added = [] if how == "delete" else self._lines(1, 4)
        return lines[:at] + added + lines[at + (how != "insert") :]

    def _branch(self):
        files, executable, stream, pick = dict(self.main), set(), "", self.random
        for number in range(pick.randint(1, 3)):
            changed = {}
            for _ in range(pick.randint(1, 3)):
                path = pick.choice([path for path in files if files[path] and path in self.main])
                how = pick.choice(["edit"] * 8 + ["add", "binary", "mode", "delete", "rename"])
                if how in ("delete", "rename") and path != "src/0.py":
                    if how == "rename":
                        changed[f"moved/{next(self._numbers)}.py"] = files[path]
                    changed[path] = None
                elif how in ("add", "binary"):
                    changed[f"new/{next(self._numbers)}"] = ["\0" * (how == "binary"), *self._lines(1, 9)]
                elif how == "mode":
                    executable.add(path)
                    changed[path] = files[path]
                else:
                    changed[path] = self._edited(files[path], pick.randrange(len(files[path])))
                files |= changed
            stream += self._commit("topic", changed, "" if number else "refs/heads/main", executable)
        return stream

    def _topic(self):
        """The lines of the branch's files that the base has too."""
        files = {path: self.repo.path / path for path in self.main}
        return {path: file.read_text().splitlines(True) for path, file in files.items() if file.exists()}

    def _advance_main(self):
        """The base edits the branch's own files, but no line that the branch has removed."""
        topic, changed = self._topic(), {f"base/{next(self._numbers)}.py": self._lines(2, 5)}
        for path in self.random.sample(sorted(topic), self.random.randint(min(1, len(topic)), len(topic))):
            lines = self.main[path]
            places = [n for n, line in enumerate(lines) if line not in REPEATED and line in topic[path]]
            if places:
                changed[path] = self._edited(lines, self.random.choice(places))
        self._import(self._commit("main", changed, "refs/heads/main^0"))
        before, self.main = self.main, self.main | changed
        return before

    def harmless(self):
        """A rebase or merge that git cannot do cleanly is taken back, with the base's commit."""
        step = self.random.choice(HARMLESS)
        if step == "rebase" and self._has_slip_in_merge:  # a rebase drops merges, and would drop the slip
            step = "merge"
        if step == "reword":
            self.git("commit", "-q", "--amend", "--allow-empty", "-m", "Reworded")
        elif step == "squash":
            self.git("reset", "-q", "--soft", "main")
            self.git("commit", "-q", "--allow-empty", "-m", "Squashed")
            self._has_slip_in_merge = False
        else:
            before = self._advance_main()
            command = ["git", "-C", self.repo.path, step, "-q", *(["--no-edit"] * (step == "merge")), "main"]
            if subprocess.run(command, capture_output=True).returncode:
                self.git(step, "--abort")
                self.git("branch", "-f", "main", "main~")
                self.main, step = before, "conflict"
        self.steps.append(step)

    def _slipped(self, how, path, lines):
        """The file's lines after one kind of slip. They may happen to be the same."""
        pick, at = self.random, self.random.randrange(len(lines))
        own = [n for n, line in enumerate(lines) if line not in self.main[path]]
        if how == "move" and own:  # a signed line, so that the lines added and removed stay the same
            rest = lines[: (moved := pick.choice(own))] + lines[moved + 1 :]
            return [*rest[:at], lines[moved], *rest[at:]]
        return {
            "insert": [*lines[:at], pick.choice([self._new_line(), *REPEATED]), *lines[at:]],
            "delete": lines[:at] + lines[at + 1 :],
            "indent": [*lines[:at], " " + lines[at], *lines[at + 1 :]],
            "swap": lines[:at] + lines[at : at + 2][::-1] + lines[at + 2 :],
            "drop": self.main[path],
            "undo": self.signed.get(path, lines),
        }.get(how, lines)

    def slip(self):
        """Make one change, in a commit of its own or inside the last one, which may be a merge."""
        while True:
            how, (path, lines) = self.random.choice(SLIPS), self.random.choice(sorted(self._topic().items()))
            file = self.repo.path / path
            if how == "mode":
                file.chmod(file.stat().st_mode ^ 0o111)
            elif how == "add":
                (self.repo.path / "conftest.py").write_text("")
            elif how == "remove" and path != "src/0.py":
                file.unlink()
            elif lines and (slipped := self._slipped(how, path, lines)) != lines:
                file.write_text("".join(slipped))
            else:
                continue
            break
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Tidy", *(["--amend"] * (self.random.random() < 0.5)))
        self._has_slip_in_merge = len(self.git("log", "-1", "--format=%P").split()) > 1
        self.steps.append(f"slip: {how}")

    def play(self, slips):
        """Sign off, take one to three harmless steps and perhaps slip, and return a new clone's check."""
        self.repo.oboe("signoff", "--yes", "--json", "main..topic").json  # noqa: B018
        steps = [self.harmless] * self.random.randint(1, 3)
        if slips:
            steps.insert(self.random.randint(0, len(steps)), self.slip)
        for step in steps:
            step()
        # With --no-local, the clone gets only what the refs reach, and so lacks a rebased file's signed blob.
        self.git("clone", "-q", "--mirror", "--no-local", "--template=", ".", self.folder / "ci")
        return Repository(self.folder / "ci").oboe("check", "--json", "main..topic")

    def remove(self):
        shutil.rmtree(self.folder, ignore_errors=True)
