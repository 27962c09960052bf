"""Plans the files for the CI check: the team's policy, the list of signers and the CI workflow."""

import os
import re
from contextlib import suppress
from pathlib import Path

from gitobo.errors import InvalidInput, OboeError
from gitobo.policy import POLICY_FILE, Level, parse_team_file
from gitobo.setup.plan import Plan
from gitobo.setup.user_files import decode, read
from gitobo.signing.signers import NAMESPACE, lists_for_approvals
from gitobo.templates.ci import Host, workflows

_GITLAB_FILE = ".gitlab-ci.yml"
# Either `stages: [a, b]`, or `stages:` and then a line for each.
_STAGES = re.compile(r"^stages:[ \t]*(?:\s*\[([^\]]*)\]|((?:\n[ \t]*(?:- .*)?$)+))", re.MULTILINE)
_PUBLIC_KEY = re.compile(r"((?:ssh|sk|ecdsa)-\S+ [A-Za-z0-9+/=]+)")


def likely_host(plan: Plan) -> Host:
    return "gitlab" if "gitlab" in (plan.scope.setting("remote.origin.url") or "") else "github"


def _create(plan: Plan, file: str, what: str, text: str) -> None:
    path = plan.scope.path(file)
    with plan.trying(path):
        if plan.text(path) not in ("", text):
            plan.note(f"{file} is there already, and was left as it is.")
        else:
            plan.edit(path, what, lambda _: text, shared=True)


def add_policy(plan: Plan, approval: Level | None, code_approval: Level | None = None) -> None:
    levels = {"approval": approval, "code_approval": code_approval}
    lines = (f'{key} = "{level}"\n' for key, level in levels.items() if level)
    _create(plan, POLICY_FILE, "policy", "".join(["[policy]\n", *lines]))


def _gitlab_stage(plan: Plan) -> str:
    """GitLab rejects the whole pipeline if a job's stage is not among the project's. By default `test` is."""
    with suppress(OboeError):
        text = re.sub(r"(?m)(^|[ \t])#.*", "", plan.text(plan.scope.path(_GITLAB_FILE)).replace("\r", ""))
        if found := _STAGES.search(text):
            names = found[1].split(",") if found[1] else re.findall(r"(?m)^[ \t]*- (.*)", found[2] or "")
            stages = [name.strip().strip("\"'") for name in names]
            usable = [stage for stage in stages if stage not in ("", ".pre", ".post")]
            return usable[0] if usable and "test" not in usable else "test"
    return "test"


def add_workflow(plan: Plan, host: Host, source: str | None) -> None:
    stage = _gitlab_stage(plan)
    for file, text in workflows(host, source, stage).items():
        _create(plan, file, "workflow", text)
        if source is None and 'GITOBO_SOURCE: ""' in plan.text(plan.scope.path(file)):
            plan.note(f"Set GITOBO_SOURCE in {file} to the URL that CI should install gitobo from.")
        if host == "gitlab":
            plan.note(
                f"In {_GITLAB_FILE}, add `- local: {file}` under `include:`, and `workflow:` rules for "
                f"merge_request_event. The top of {file} shows both. Its jobs are in the stage {stage}."
            )
    plan.note(f"Put the workflow, {POLICY_FILE} and the signers under CODEOWNERS.")


def public_key(key_file: str) -> str:
    path = Path(os.path.expanduser(key_file.removesuffix(".pub") + ".pub"))
    if found := _PUBLIC_KEY.match(decode(read(path))):
        return found[1]
    raise InvalidInput(f"There is no ssh public key in {path}.", "Make a key with `ssh-keygen -t ed25519`.")


def add_signer(plan: Plan, key_file: str, address: str) -> None:
    """List a key as one that may approve, and sign with it in this clone."""
    key = public_key(key_file)
    policy = parse_team_file(plan.file(plan.scope.path(POLICY_FILE)).after or b"").policy
    line = f'{re.sub(r"[^A-Za-z0-9@._+-]", "_", address)} namespaces="{NAMESPACE}" {key}\n'

    def listed(text: str) -> str:
        if lists_for_approvals(text.encode(errors="replace"), key):
            return text
        return text + ("\n" if text[-1:] not in ("", "\n") else "") + line

    path = plan.scope.path(policy.allowed_signers)
    with plan.trying(path):
        plan.edit(path, "signer", listed, shared=True)
    old, new = plan.scope.setting("oboe.signingKey"), os.path.abspath(os.path.expanduser(key_file))
    if old != new:
        plan.settings["oboe.signingKey"] = old, new
