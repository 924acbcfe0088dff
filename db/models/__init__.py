"""The tables, a module for each subject. They live in the schema `store`; analysts read the views in `public`.

The tables that take a row for each answer have no foreign keys, which would cost as much as the insert itself.
"""

from db.models.answers import Answer as Answer
from db.models.answers import Attempt as Attempt
from db.models.answers import Contest as Contest
from db.models.answers import Reject as Reject
from db.models.answers import changes as changes
from db.models.assignments import ALL_CONTESTS as ALL_CONTESTS
from db.models.assignments import Assignment as Assignment
from db.models.assignments import Threshold as Threshold
from db.models.assignments import stale_contests as stale_contests
from db.models.base import Base as Base
from db.models.campaigns import Campaign as Campaign
from db.models.campaigns import Delivery as Delivery
from db.models.campaigns import Exclusion as Exclusion
from db.models.campaigns import Trigger as Trigger
from db.models.jobs import Job as Job
from db.models.jobs import JobKind as JobKind
from db.models.jobs import JobState as JobState
from db.models.jobs import Presence as Presence
from db.models.jobs import State as State
from db.models.jobs import Turn as Turn
from db.models.members import Cause as Cause
from db.models.members import Consent as Consent
from db.models.members import Erasure as Erasure
from db.models.members import Member as Member
from db.models.members import MemberChange as MemberChange
from db.models.members import StaleMembers as StaleMembers
from db.models.reviews import DrawnFrom as DrawnFrom
from db.models.reviews import HeldOutScore as HeldOutScore
from db.models.reviews import Review as Review
from db.models.scorings import Scoring as Scoring
from db.models.scorings import ScoringState as ScoringState
from db.models.scorings import Share as Share
from db.models.scorings import Version as Version
from db.models.translations import Link as Link
from db.models.translations import Translation as Translation
