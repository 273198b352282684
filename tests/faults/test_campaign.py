"""The long run: FAULT_KILLS=1000 FAULT_SEED=7 scripts/test tests/faults/test_campaign.py -s"""

import os

from faults.campaign import Campaign
from harness import Sandbox

KILLS = int(os.environ.get("FAULT_KILLS", "20"))
SEED = int(os.environ.get("FAULT_SEED", "1"))


def test_kills_at_random_moments_lose_nothing_saved_and_leave_nothing_deleted():
    """Half of the kills are made as an ordinary user."""
    for unprivileged in (False, True):
        with Sandbox(unprivileged=unprivileged) as box:
            campaign = Campaign(box, f"{SEED} {unprivileged}")
            try:
                for _ in range(KILLS // 2):
                    campaign.round()
            finally:
                print(campaign.summary(), box.logs()[-2000:])
            for control in ("finished turns checked", "tokens found on disk"):
                assert campaign.seen[control]
