"""The tests' own connections, which must survive a stall that would end a worker's.

Workers in tests have a takeover time of seconds, and Postgres ends their sessions when they pause for that long in a
transaction. They try again. A test does not, and on a busy machine it can pause as long between two statements.
"""

from datetime import timedelta

from db.connection import Database
from tasks.service import Service

PATIENCE = timedelta(minutes=5)


def patient_service(settings):
    """Workers that are started from this service still get the takeover time of `settings`."""
    service = Service(settings)
    service.database = Database(settings.database_url, PATIENCE)
    return service
