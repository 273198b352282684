"""The long run: FAULT_KILLS=1000 FAULT_SEED=7 scripts/test tests/faults/test_campaign.py -s"""

import os

from faults.campaign import Campaign
from harness import Sandbox, layer_works

KILLS = int(os.environ.get("FAULT_KILLS", "20"))
SEED = int(os.environ.get("FAULT_SEED", "1"))


def test_kills_at_random_moments_lose_nothing_saved_and_leave_nothing_deleted():
    with Sandbox(unprivileged=True) as box:
        campaign = Campaign(box, SEED)
        try:
            for _ in range(KILLS):
                campaign.round()
        finally:
            print(campaign.summary(), box.logs()[-2000:])
        assert campaign.seen["finished turns checked"]
        assert campaign.seen["tokens found on disk"]
        assert campaign.seen["moved files held"] or not layer_works()
