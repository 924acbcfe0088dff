"""Everything that is stored about one member, for an access request."""

from typing import Any

from sqlalchemy import Connection, text

from db.erasure import erased_members
from db.members import pseudonym

_THEIRS = "(contest, answer_id) IN (SELECT contest, answer_id FROM store.answers WHERE member = :member)"
_PARTS = {
    "answers": """SELECT contest, answer_id, question, text, submitted_at, received_at
        FROM store.answers LEFT JOIN store.contests ON name = contest WHERE member = :member""",
    "assignments": """
        SELECT segmentation, version, scoring_id, is_active, contest, answer_id, milieu, status, best_milieu,
               confidence, score, spectral_norm, margin, threshold, held, is_foreign, evidence, method, scored_at,
               (SELECT json_object_agg(milieu, score) FROM unnest(milieus, scores) AS each (milieu, score)) AS scores
        FROM store.scored_answers WHERE member = :member""",
    "earlier_texts": f"""
        SELECT contest, answer_id, scoring_id, best, score, evidence, scored_at FROM store.assignments x
        JOIN store.answers a USING (contest, answer_id) WHERE {_THEIRS} AND x.revision < a.revision""",
    "reviews": f"SELECT contest, answer_id, segmentation, milieu, reviewed_at FROM store.reviews WHERE {_THEIRS}",
    "milieus": "SELECT * FROM public.member_milieus WHERE member = :member",
    "changes": "SELECT * FROM public.member_changes WHERE member = :member",
    "triggers": f"""
        SELECT triggered_at, campaign, contest, answer_id, milieu, score, confidence, delivery, attempts, delivered_at
        FROM store.triggers WHERE member = :member OR recipient = {pseudonym(":member")}""",
    "exclusions": "SELECT campaign, excluded_at FROM store.exclusions WHERE member = :member",
    "rejects": "SELECT rejected_at, stream, cause, fields FROM store.rejects WHERE member = :member",
}


def read_member(connection: Connection, member: str) -> dict[str, Any]:
    parts = {
        name: [row._asdict() for row in connection.execute(text(f"{query} ORDER BY 1, 2"), {"member": member})]
        for name, query in _PARTS.items()
    }
    for reject in parts["rejects"]:
        fields = [bytes(field).decode(errors="backslashreplace") for field in reject["fields"]]
        reject["fields"] = dict(zip(fields[::2], fields[1::2], strict=True))
    consent = text(f"SELECT contact FROM store.consents WHERE pseudonym = {pseudonym(':member')}")
    return {
        "member": member,
        "contact": connection.scalar(consent, {"member": member}),
        "erased_at": erased_members(connection, [member]).get(member),
        **parts,
    }
