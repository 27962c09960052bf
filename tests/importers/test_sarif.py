"""Scans as sessions: reading a log, and telling new findings from known ones."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SESSION

from gitobo.importers.sarif.scan import read_scan
from gitobo.importers.sarif.work_tree import file_name


def result(line=1, text="Bad call", uri="app.py", snippet=None, **more):
    region = {"startLine": line, **({"snippet": {"text": snippet}} if snippet else {})}
    location = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
    return {"ruleId": "R1", "message": {"text": text}, "locations": [location], **more}


def log(*results, rules=(), **run):
    tool = {"driver": {"name": "lint", "rules": list(rules)}}
    return {"version": "2.1.0", "runs": [{"tool": tool, "results": list(results), **run}]}


def read_findings(scan, root, source):
    return read_scan(scan, root, source).drafts


def at_file(**reference):
    return [{"physicalLocation": {"artifactLocation": reference}}]


def create(repo, scan):
    repo.call("oboe_create", title="Scan", session_file=SESSION, items=scan)
    return items(repo)


def items(repo):
    found = repo.call("oboe_list_items", session_file=SESSION, limit=0)["items"]
    return sorted(found, key=lambda item: item["id"])


def merge(repo, scan):
    """The lines of the findings that a later scan adds."""
    added = repo.call("oboe_merge_items", session_file=SESSION, items=scan)["item_ids"]
    return [item["line"] for item in items(repo) if item["id"] in added]


def scan_of(repo, *lines):
    """Write app.py, and report each line that calls `bad`."""
    (repo.path / "app.py").write_text("\n".join(lines) + "\n")
    return log(*(result(number) for number, line in enumerate(lines, 1) if "bad(" in line))


def test_a_finding_becomes_an_item(repo):
    rule = {"id": "R1", "shortDescription": {"text": "Calls go wrong"}, "helpUri": "https://example.com/R1"}
    finding = result(7, "Bad call\nIt may fail.", level="error", fixes=[{"description": {"text": "Drop it"}}])
    (repo.path / "scan.sarif").write_text(json.dumps(log(finding, rules=[rule])), encoding="utf-8-sig")
    assert repo.oboe("create", "-s", SESSION, "-i", "scan.sarif").code == 0
    (item,) = items(repo)
    assert (item["title"], item["category"], item["urgency"]) == ("Bad call (app.py:7)", "R1", 4)
    assert (item["file"], item["line"], item["rule"]) == ("app.py", 7, "R1")
    assert item["description"] == (
        "Bad call\nIt may fail.\n\nCalls go wrong\n\nFix: Drop it\n\nhttps://example.com/R1"
    )


@pytest.mark.parametrize(
    ("given", "rule", "urgency"),
    [
        ({"level": "error"}, {}, 4),
        ({"level": "Note"}, {}, 2),
        ({"level": "none"}, {}, 1),
        ({}, {}, 3),
        ({"kind": "review"}, {}, 1),
        ({}, {"defaultConfiguration": {"level": "error"}}, 4),
        ({"level": "note"}, {"defaultConfiguration": {"level": "error"}}, 2),
        ({"level": "note"}, {"properties": {"security-severity": "9.0"}}, 5),
        ({}, {"properties": {"security-severity": "8.9"}}, 4),
        ({"level": "error"}, {"properties": {"security-severity": 4}}, 3),
        ({"properties": {"security-severity": "3.9"}}, {"properties": {"security-severity": "9"}}, 2),
        ({"level": "error"}, {"properties": {"security-severity": "High"}}, 4),
        ({"level": "error"}, {"properties": {"security-severity": "NaN"}}, 4),
    ],
)
def test_severity_is_urgency(tmp_path, given, rule, urgency):
    (draft,) = read_findings(log(result(**given), rules=[{"id": "R1", **rule}]), tmp_path, "scan")
    assert draft.values["urgency"] == urgency


def test_what_needs_no_review_is_left_out(tmp_path):
    scan = log(
        result(1, kind="pass"),
        result(2, kind="notApplicable"),
        result(3, baselineState="absent"),
        result(4, suppressions=[{"kind": "inSource"}]),
        result(5, suppressions=[{"kind": "external", "status": "rejected"}]),
        result(6, suppressions=[], baselineState="unchanged"),
    )
    assert [draft.extra["line"] for draft in read_findings(scan, tmp_path, "scan")] == [5, 6]


def test_references_within_the_log_are_followed(tmp_path):
    rule = {"id": "py/taint", "messageStrings": {"m": {"text": "{{{0}}} comes from [here](1)"}}}
    finding = {
        "rule": {"index": 0, "toolComponent": {"index": 0}},
        "message": {"id": "m", "arguments": ["name"]},
        "locations": at_file(index=0),
        "relatedLocations": [{"id": 1}],
    }
    scan = log(
        finding,
        {"ruleIndex": 0, "message": {"text": "x[i](0) in {0}"}},
        {"ruleId": None, "message": {"text": "Syntax error"}, "locations": None},
        rules=[{"id": "first"}],
        artifacts=[{"location": {"uri": "a%20b.py", "uriBaseId": "SRC"}}],
        originalUriBaseIds={
            "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
            "ROOT": {"uri": "file:///build/checkout/"},
        },
    )
    scan["runs"][0]["tool"]["extensions"] = [{"name": "pack", "rules": [rule]}]
    assert [(d.values["title"], d.values["category"]) for d in read_findings(scan, tmp_path, "scan")] == [
        ("{name} comes from here (src/a b.py)", "py/taint"),
        ("x[i](0) in {0}", "first"),
        ("Syntax error", "lint"),
    ]


def test_a_rule_is_found_through_guids(tmp_path):
    rules = [{"id": "first"}, {"id": "second", "guid": "BB"}]
    scan = log(
        {"message": {"text": "a"}, "rule": {"index": 0, "toolComponent": {"guid": "AA"}}},
        {"message": {"text": "b"}, "rule": {"guid": "bb"}},
        {"message": {"text": "c"}, "rule": {"index": 0, "toolComponent": {"guid": "cc"}}},
        rules=[{"id": "of-the-driver"}],
    )
    scan["runs"][0]["tool"]["extensions"] = [{"name": "pack", "guid": "aa", "rules": rules}]
    read = read_scan(scan, tmp_path, "scan")
    assert [draft.extra["rule"] for draft in read.drafts] == ["first", "second"]
    assert 'results[2] names the component "cc"' in read.warnings[0]


def test_a_malformed_result_is_named_and_costs_no_other(repo):
    rule = {"id": "R1", "helpUri": "https://example.com", "defaultConfiguration": {"level": "info"}}
    scan = log(result(1), result(2, level="info"), *["oops"] * 11, result(3), rules=[rule, 7])
    outcome = repo.oboe("create", "-s", SESSION, "--items", json.dumps(scan))
    assert [(item["line"], item["description"][-11:]) for item in items(repo)] == [
        (1, "example.com"),
        (3, "example.com"),
    ]
    assert "runs[0].results[1].level must be" in outcome.err
    assert "2 more malformed results were left out." in outcome.err


@pytest.mark.parametrize(
    "invocation",
    [
        {"executionSuccessful": False},
        {"toolExecutionNotifications": [{"level": "error", "message": {"text": "Out of memory"}}]},
        {"toolConfigurationNotifications": [{"level": "error", "message": {"text": "Cannot parse b.py"}}]},
    ],
)
def test_a_scan_that_failed_part_way_is_imported_with_a_warning(repo, invocation):
    reply = repo.call("oboe_create", title="Scan", items=log(result(), invocations=[invocation]))
    (warning,) = reply["oboe"]["warnings"]
    assert reply["items_created"] == 1
    assert "runs[0] may lack findings because the scanner failed." in warning


def test_a_run_without_results_costs_no_other_run(tmp_path):
    scan = log(result())
    scan["runs"].append({"tool": {"driver": {"name": "other"}}, "results": None})
    read = read_scan(scan, tmp_path, "scan")
    assert (len(read.drafts), read.complete) == (1, {"lint"})
    assert read.warnings == ["scan: runs[1] has no results because the scanner failed."]


def test_titles_can_be_told_apart(tmp_path):
    def at_column(column, **more):
        finding = result(4, "Too short", **more)
        finding["locations"][0]["physicalLocation"]["region"]["startColumn"] = column
        return finding

    form, long = "Package: kit\nInstalled Version: 2.1\nVulnerability CVE-1", "Found a value. " * 9
    scan = log(
        result(1, form, ruleId="CVE-1"),
        result(2, long, ruleId="python.security.raw-query"),
        result(3, ruleId="R1"),
        result(3, ruleId="R2"),
        *map(at_column, (5, 9, 9)),
        rules=[{"id": "CVE-1", "shortDescription": {"text": "kit: header injection"}}],
    )
    assert [draft.values["title"] for draft in read_findings(scan, tmp_path, "scan")] == [
        "CVE-1: kit: header injection (app.py:1)",
        f"raw-query: {long[:88]}… (app.py:2)",
        "R1: Bad call (app.py:3)",
        "R2: Bad call (app.py:3)",
        "Too short (app.py:4:5)",
        "Too short (app.py:4:9), 1 of 2",
        "Too short (app.py:4:9), 2 of 2",
    ]


@pytest.mark.parametrize(
    ("end", "end_line"),
    [
        ({"endLine": 5}, 5),
        ({"endLine": 5, "endColumn": 1}, 4),
        ({"endLine": 3}, None),
        ({"endLine": 1}, None),
    ],
)
def test_a_finding_on_several_lines_has_its_last(tmp_path, end, end_line):
    finding = result(3)
    finding["locations"][0]["physicalLocation"]["region"] |= end
    (draft,) = read_findings(log(finding), tmp_path, "scan")
    assert (draft.extra["line"], draft.extra.get("end_line")) == (3, end_line)


def test_files_are_named_from_the_root(tmp_path):
    root = tmp_path / "my project"
    assert file_name(root, [(root / "src" / "é #1.py").as_uri()]) == "src/é #1.py"
    assert file_name(root, ["a.py", (root / "src").as_uri() + "/"]) == "src/a.py"
    assert file_name(root, ["./src\\a.py"]) == "src/a.py"
    assert file_name(root, ["file://localhost/elsewhere/a.py"]) == "/elsewhere/a.py"
    assert file_name(root, ["file:///C:/code/a.py"]) == "C:/code/a.py"
    assert file_name(root, ["https://example.com/a%20b"]) == "https://example.com/a%20b"


def test_only_files_inside_the_work_tree_are_read(repo):
    outside = repo.path.parent / "outside.py"
    for file in (outside, repo.path / "app.py"):
        file.write_text("bad()\n")
    (repo.path / "link.py").symlink_to(outside)
    uris = ["app.py", "link.py", "../outside.py", outside.as_uri(), "nul%00.py", ".", "x" * 5000]
    drafts = read_findings(log(*(result(uri=uri) for uri in uris)), repo.path, "scan")
    assert ["code" in draft.finding.clues for draft in drafts] == [True] + [False] * 6


def test_moved_findings_are_known_and_skipped_ones_stay_skipped(repo):
    create(repo, scan_of(repo, "bad(1)", "bad(2)"))
    repo.call("oboe_mark_skip", session_file=SESSION, item_id=1)
    before, tip = repo.records("items"), repo.tip
    assert merge(repo, scan_of(repo, "import os", "if os:", "    bad(2)", "", "    bad(1)")) == []
    assert repo.tip == tip
    assert merge(repo, scan_of(repo, "bad(3)", "bad(1)", "bad(2)")) == [1]
    assert [item for item in repo.records("items") if item["id"] != 3] == before
    assert [item["oboe"]["location"]["line"] for item in items(repo)] == [2, 3, 1]


def test_a_new_copy_of_known_code_is_told_by_its_neighbours(repo):
    create(repo, scan_of(repo, "def a():", "bad()", "return 1"))
    assert merge(repo, scan_of(repo, "def b():", "bad()", "return 2", "def a():", "bad()", "return 1")) == [2]


def test_a_new_finding_does_not_hide_behind_a_fixed_one(repo):
    create(repo, scan_of(repo, "bad(1)", "ok()"))
    assert merge(repo, scan_of(repo, "ok()", "ok()", "bad(2)")) == [3]


def test_a_line_edited_in_place_is_the_same_finding(repo):
    create(repo, scan_of(repo, "bad(1)"))
    assert merge(repo, scan_of(repo, "bad(1)  # why")) == []


def test_a_scan_merged_again_after_edits_adds_nothing(repo):
    scan = scan_of(repo, "bad(1)", "bad(2)")
    create(repo, scan)
    (repo.path / "app.py").write_text("bad(2)\nok()\n")
    assert merge(repo, scan) == []


def test_a_scan_from_another_worktree_is_known(repo):
    def scan_in(place):
        (place.path / "app.py").write_text("bad()\n")
        return log(result(uri=(place.path / "app.py").as_uri()))

    create(repo, scan_in(repo))
    other = repo.worktree("other")
    assert merge(other, scan_in(other)) == []


def test_numbers_in_a_message_may_change(repo):
    create(repo, log(result(1, "Line too long (99 > 88)")))
    assert merge(repo, log(result(5, "Line too long (120 > 88)"), result(6, "Line too wide"))) == [6]


def test_a_fingerprint_outranks_code_and_line(repo):
    create(repo, log(result(1, snippet="a", partialFingerprints={"hash": "1"})))
    later = log(
        result(1, snippet="a", partialFingerprints={"hash": "2"}),
        result(9, snippet="b", partialFingerprints={"hash": "1"}),
    )
    assert merge(repo, later) == [1]


def test_semgreps_placeholder_is_no_fingerprint(repo):
    placeholder = {"fingerprints": {"matchBasedId/v1": "requires login"}}
    create(repo, log(result(1, snippet="a", **placeholder)))
    assert merge(repo, log(result(2, snippet="b", **placeholder), result(3, snippet="a", **placeholder))) == [
        2
    ]


def test_without_code_findings_pair_by_line_and_then_by_order(repo):
    create(repo, log(result(10), result(20)))
    assert merge(repo, log(result(5), result(20), result(25))) == [25]


@pytest.mark.slow
def test_any_rearrangement_adds_exactly_the_surplus(repo):
    names = (f"session_20270101_{number:06}.json" for number in range(10**6))
    calls = st.lists(st.sampled_from(["bad(1)", "bad(2)", "bad(3)", "ok()", ""]), max_size=8)

    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(calls, calls, st.data())
    def check(first, added, data):
        name = next(names)
        repo.call("oboe_create", title="Scan", session_file=name, items=scan_of(repo, *first))
        later = scan_of(repo, *data.draw(st.permutations(first + added)))
        counts = [repo.call("oboe_merge_items", session_file=name, items=later)["merged_count"] for _ in "12"]
        assert counts == [sum("bad" in line for line in added), 0]

    check()


@pytest.mark.parametrize(
    ("scan", "message"),
    [
        ({"runs": {}}, "scan.sarif: runs must be a list, not {}"),
        ({"runs": None}, "scan.sarif: runs is missing"),
        ({"runs": [{"results": []}]}, "runs[0].tool is missing"),
        ({"version": "1.0.0", "runs": []}, 'is SARIF version "1.0.0"'),
        (log("oops"), 'runs[0].results[0] must be an object, not "oops"'),
        ({"runs": [{"tool": {"driver": {}}, "results": None}]}, "runs[0] has no results because the scanner"),
        (log(result("ten")), "runs[0].results[0].locations[0].physicalLocation.region.startLine must be"),
        (log(result(level="fatal")), "runs[0].results[0].level must be 'error'"),
        (log({"ruleId": "R1"}), "runs[0].results[0].message is missing"),
        (log({"ruleIndex": 3, "message": {"text": "x"}}), "results[0] names rule 3, but the log lists 0"),
        (log({"message": {"id": "gone"}}), 'results[0] names the message "gone"'),
        (log({"message": {"text": "{1}", "arguments": ["a"]}}), "names message argument 1"),
        (log(result(locations=at_file(index=0))), "results[0] names artifact 0"),
        (
            log(
                result(locations=at_file(uri="a", uriBaseId="A")),
                originalUriBaseIds={"A": {"uriBaseId": "A"}},
            ),
            'uriBaseId "A", which leads to itself',
        ),
        (
            log(invocations=[{"executionSuccessful": False}]),
            "runs[0] has no results because the scanner failed",
        ),
    ],
)
def test_a_malformed_log_is_refused_naming_the_place(repo, scan, message):
    (repo.path / "scan.sarif").write_text(json.dumps(scan))
    outcome = repo.oboe("create", "-i", "scan.sarif")
    assert (outcome.code, repo.tip) == (1, None)
    assert message in outcome.err
