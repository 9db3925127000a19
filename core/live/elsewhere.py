"""Where else an agent may have worked, when a folder has no log: in another work tree, or in a container."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..agents.base import About, Agent
from ..agents.catalogue import Store
from ..agents.scope import home_folder, local_folder
from ..git.work_tree import linked_trees, work_tree_of
from ..model.settings import Settings
from ..model.values import text
from ..text.i18n import tr

_MOST_LOOKED_AT = 200  # logs
_MOST_FOLDERS_NAMED = 3


def other_work_trees(folder: Path, settings: Settings) -> list[Path]:
    tree = work_tree_of(folder)
    if tree is None or settings.seen_as:
        return []
    roots = dict.fromkeys([tree.main_root, *(linked.root for linked in linked_trees(tree))])
    return [root for root in roots if root != tree.root]


def hint_about_containers(agents: Sequence[Agent], seen_as: str | None) -> str | None:
    """Names the newest few folders in the logs that are not on this machine."""
    last_used: dict[str, float] = {}
    for agent in agents:
        store = Store(agent, near=None)
        with suppress(OSError):
            store.look()
        for key in list(store.changed_since(-math.inf))[:_MOST_LOOKED_AT]:
            about = store.about(key)
            if about and about.folder and about.folder not in last_used and _is_elsewhere(agent, about):
                last_used[about.folder] = store.modified[key]
    last_used.pop(seen_as or "", None)
    if not last_used:
        return None
    folders = sorted(last_used, key=lambda folder: last_used[folder], reverse=True)[:_MOST_FOLDERS_NAMED]
    return tr(
        "the logs name {folders}, not found here; if the agent runs in a container, try --seen-as {first}",
        folders=", ".join(map(text, folders)),
        first=text(folders[0]),
    )


def _is_elsewhere(agent: Agent, about: About) -> bool:
    folder = local_folder(about.folder)
    return folder is not None and not os.path.exists(home_folder(agent, folder, about))
