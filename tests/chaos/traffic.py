"""The messages of a chaos run, and what must be stored after them."""

import random
from dataclasses import dataclass, field

from tests.sabotage import DAWDLER, KILLER
from worker.examples import FOLDER

CONTESTS = 12
TRANSLATIONS = 6


@dataclass
class Traffic:
    answers: list = field(default_factory=list)
    translations: list = field(default_factory=list)
    texts: dict = field(default_factory=dict)  # The last text of each answer that is not withdrawn.
    withdrawn: dict = field(default_factory=dict)  # By answer id, the last text that was withdrawn.
    bad: set = field(default_factory=set)


def make_traffic(count, seed):
    generator = random.Random(seed)
    words = [word for word in (FOLDER / "answers.csv").read_text("utf-8").split() if word.isalpha()]
    traffic = Traffic()

    def send(number, text, **fields):
        key = (f"contest-{number % CONTESTS}", str(number))
        message = {"contest": key[0], "answer_id": key[1], "member": f"m{number % (count // 3)}", "text": text}
        traffic.answers.append(message | fields)
        if "withdrawn" in fields:
            traffic.withdrawn[key[1]] = traffic.texts.pop(key, traffic.withdrawn.get(key[1]))
        elif key in traffic.texts or key[1] not in traffic.withdrawn or "replace" in fields:
            traffic.texts[key] = text

    def some_text():
        return " ".join(generator.choices(words, k=generator.randint(0, 25)))

    for number in range(count):
        send(number, some_text())
        chance = generator.random()
        earlier = generator.choice([generator.randint(0, number), max(0, number - generator.randint(0, 50))])
        current = traffic.texts.get((f"contest-{earlier % CONTESTS}", str(earlier)))
        if chance < 0.05:  # A repeat, which does not bring a withdrawn answer back.
            send(earlier, traffic.withdrawn[str(earlier)] if current is None else current)
        elif chance < 0.10:
            send(earlier, some_text(), **({"replace": "1"} if current is None else {}))
        elif chance < 0.11:
            send(earlier, "", withdrawn="1")
        elif chance < 0.115 or number == count // 2:
            text = KILLER if number == count // 2 else generator.choice([b"\xff", "a" * 20_001])
            traffic.answers.append({"contest": "bad", "answer_id": f"bad-{number}", "member": "m0", "text": text})
            traffic.bad.add(f"bad-{number}")

    send(count, DAWDLER)
    traffic.answers.insert(0, traffic.answers.pop())  # Every re-scoring meets it.

    source, target = ((FOLDER / name).read_text("utf-8") for name in ("passage-a.txt", "passage-b.txt"))
    for number in range(TRANSLATIONS + 2):  # The last two replace the first two.
        repeats = generator.randint(1, 40)
        job = {"job_id": f"book-{number % TRANSLATIONS}", "source": source * repeats, "target": target * repeats}
        traffic.translations.append(job)
    return traffic
