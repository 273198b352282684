"""Chats in Claude Code's own folder, as if it had been run in a terminal."""

import json
import os
import re
import uuid
from datetime import UTC, datetime, timedelta


def slug(folder):
    """What Claude Code and Qwen Code call a project's folder under `projects/`."""
    return re.sub(r"[^A-Za-z0-9]", "-", str(folder))


class Transcript:
    def __init__(self, box, *texts, folder=None, hours_ago=0):
        self.id = str(uuid.uuid4())
        self.folder = str(folder or box.project)
        self.path = box.write(f".claude/projects/{slug(self.folder)}/{self.id}.jsonl", "")
        self._time = datetime.now(UTC) - timedelta(hours=hours_ago)
        self._parent = None
        self._count = 0
        self.append(*texts)
        os.utime(self.path, (self._time.timestamp(),) * 2)

    def append(self, *texts):
        """The user and the agent take turns."""
        with self.path.open("a") as file:
            for text in texts:
                role = ("user", "assistant")[self._count % 2]
                record = {
                    "type": role,
                    "uuid": str(uuid.uuid4()),
                    "parentUuid": self._parent,
                    "sessionId": self.id,
                    "cwd": self.folder,
                    "timestamp": self._time.isoformat(),
                    "message": {"role": role, "content": [{"type": "text", "text": text}]},
                }
                file.write(json.dumps(record) + "\n")
                self._parent, self._count = record["uuid"], self._count + 1
