"""The files that are never shown to a model: keys, .env and whatever git ignores."""

import re
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

KEY_FILE = re.compile(
    r"(?i)\.env(?:[._-].*|rc)?|.*\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfstate)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519).*|\.(?:git|ssh|aws|azure|gnupg|kube|docker|netrc|npmrc|pypirc|pgpass|htpasswd)"
    r"|(?:.*[._-])?(?:secrets?|credentials?|api[_-]?keys?|service[_-]?account(?:key)?)"
    r"(?:\.\w+|[._-].*\.(?:json|txt|ya?ml|toml|ini|csv|bak))?"
    r"|(?:.*[._-])?(?:keys?|tokens?|passwords?)(?:\.(?:json|txt|ya?ml|toml|ini|pickle))?|keys\.py|kubeconfig"
)


def is_private(path: Path, root: Path) -> bool:
    """Whether `path` must stay unread: it is outside `root`, or it or the file it links to is a key or ignored."""
    for candidate in {path, path.resolve()}:
        if not candidate.is_relative_to(root):
            return True
        if any(KEY_FILE.fullmatch(part) for part in candidate.relative_to(root).parts) or _ignored(candidate, root):
            return True
    return False


def _ignored(path: Path, root: Path) -> bool:
    """Git's rules, for `path` and for each folder between it and `root`."""
    top = next((folder for folder in [root, *root.parents] if (folder / ".git").exists()), root)
    rules = [(top, _rules(file)) for file in (Path.home() / ".config/git/ignore", top / ".git/info/exclude")]
    for step in [*reversed(path.parents), path]:
        if step != root and step.is_relative_to(root):
            slash = "/" if step.is_dir() else ""
            verdicts = [spec.check_file(step.relative_to(folder).as_posix() + slash).include for folder, spec in rules]
            if next((verdict for verdict in reversed(verdicts) if verdict is not None), False):
                return True
        if step.is_relative_to(top):
            rules.append((step, _rules(step / ".gitignore")))
    return False


def _rules(file: Path) -> GitIgnoreSpec:
    return _compiled(file.read_text("utf-8-sig", "replace") if file.is_file() else "")


@lru_cache(maxsize=64)
def _compiled(text: str) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(text.splitlines())
