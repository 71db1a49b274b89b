from reviewfleet.plugins import REGISTERED as REGISTERED
