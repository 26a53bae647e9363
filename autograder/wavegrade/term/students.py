"""Tell which accounts are one person. In doubt they stay two, and both are flagged."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, product

from wavegrade.lms import lms_called
from wavegrade.lms.system import ANONYMOUS
from wavegrade.names import letters
from wavegrade.term.facts import Account, Term

HIDDEN_NAME = "participant"
"""What Moodle calls everyone when marking is anonymous."""


@dataclass(eq=False)
class Student:
    accounts: list[Account]
    doubts: list[str] = field(default_factory=list)
    by_name: bool = False
    """Nothing but a name says that these accounts are one person's."""

    @property
    def id(self) -> str:
        """The first that they had, so that it stays the same all term."""
        return min(self.accounts, key=lambda account: account.lms == ANONYMOUS).id

    @property
    def name(self) -> str:
        return max(reversed(self.accounts), key=lambda account: (account.listed, bool(account.name))).name

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def email(self) -> str:
        return next((account.email for account in reversed(self.accounts) if account.email), "")

    def known_as(self, id: str) -> bool:
        return any(account.known_as(id) for account in self.accounts)


def students_of(term: Term) -> list[Student]:
    """Joined by the settings' word, else by an e-mail address or a login, else on Moodle by a name that is unique."""
    student_of = {account: Student([account]) for account in term.accounts.values() if not account.is_test}
    order = {account: position for position, account in enumerate(student_of)}

    def join(one: Student, other: Student) -> None:
        if one is not other:
            one.accounts = sorted(one.accounts + other.accounts, key=order.__getitem__)
            student_of.update(dict.fromkeys(other.accounts, one))

    def named(id: str) -> Account | None:
        if (account := term.accounts.get(id)) in student_of:
            return account
        return next((account for account in student_of if account.known_as(id)), None)

    for id, other_id in term.same_student.items():
        if (first := named(id)) and (second := named(other_id)):
            join(student_of[first], student_of[second])
    alone = {named(id) for id, other_id in term.same_student.items() if id == other_id}
    sharing, called = defaultdict(list), defaultdict(list)
    for account in (each for each in student_of if each not in alone):
        lms = lms_called(account.lms)
        login = account.id.casefold() if not account.lms or lms.ids_are_logins else ""
        for key in sorted({account.email, login, *account.keys} - {""}):
            sharing[key].append(account)
        if lms.renumbers and letters(account.name).rstrip("0123456789") != HIDDEN_NAME and account.name:
            called[letters(account.name)].append(account)
    for accounts in sharing.values():
        # An address that two people of one list have, such as noreply@, identifies nobody.
        if not any(_in_one_list(*pair) for pair in combinations(accounts, 2)):
            for account in accounts[1:]:
                if not _are_different_people(student_of[accounts[0]], student_of[account]):
                    join(student_of[accounts[0]], student_of[account])
    for accounts in called.values():
        pairs = list(combinations(dict.fromkeys(student_of[account] for account in accounts), 2))
        possible = [pair for pair in pairs if not _are_different_people(*pair)]
        emails = {student_of[account].email for account in accounts} - {""}
        sure = possible == pairs and len(emails) < 2 and not any(each.may_be_namesake for each in accounts)
        for one, other in possible:
            if sure:
                join(student_of[one.accounts[0]], student_of[other.accounts[0]])
                student_of[one.accounts[0]].by_name = True
            else:
                one.doubts.append(other.id)
                other.doubts.append(one.id)
    return sorted(dict.fromkeys(student_of.values()), key=lambda student: student.id)


def _are_different_people(one: Student, other: Student) -> bool:
    return any(_in_one_list(*pair) for pair in product(one.accounts, other.accounts))


def _in_one_list(one: Account, other: Account) -> bool:
    """Two ids in the same class list are two people."""
    return (one.lms, one.assignment) == (other.lms, other.assignment) and one.lms != ANONYMOUS
