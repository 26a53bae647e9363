"""Tell which accounts are one person. In doubt they stay two, and both are flagged."""

import functools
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
    """One person, with every account that they have had."""

    accounts: list[Account]
    doubts: list[str] = field(default_factory=list)
    """The ids of those who may be the same person."""
    by_name: bool = False
    """Nothing but a name says that these accounts are one person's."""

    @functools.cached_property
    def id(self) -> str:
        """The first id that they had, so that it stays the same all term."""
        return _first_id(self)

    @functools.cached_property
    def name(self) -> str:
        """Their latest name, and a roster's if there is one."""
        return max(reversed(self.accounts), key=lambda account: (account.listed, bool(account.name))).name

    @property
    def label(self) -> str:
        """Their name and id, for a message."""
        return f"{self.name} ({self.id})" if self.name else self.id

    @functools.cached_property
    def email(self) -> str:
        """Their latest e-mail address, or ""."""
        return next((account.email for account in reversed(self.accounts) if account.email), "")

    @functools.cached_property
    def is_anonymous(self) -> bool:
        """True if they are known only by anonymous ids."""
        return all(account.lms == ANONYMOUS for account in self.accounts)

    @functools.cached_property
    def is_unlisted(self) -> bool:
        """True if they came in a run that had a roster, and have never been on one."""
        answers = {account.on_roster for account in self.accounts if account.lms != ANONYMOUS}
        return False in answers and True not in answers

    def known_as(self, id: str) -> bool:
        """Return True if this is an id, an e-mail address or a login of theirs."""
        return any(account.known_as(id) for account in self.accounts)


def students_of(term: Term) -> list[Student]:
    """Return the term's students, in the order of their ids.

    Accounts are joined by the settings, else by an e-mail address or a login, else on Moodle by a name that is unique.
    """
    joiner = _Joiner([account for account in term.accounts.values() if not account.is_test])
    kept_apart = set()
    for id, other_id in term.same_student.items():
        first, second = joiner.find(id), joiner.find(other_id)
        if first and second:
            joiner.join(first, second)
        if id == other_id:
            kept_apart.add(first)
    accounts = [account for account in joiner.student_of if account not in kept_apart]
    joiner.join_by_keys(accounts)
    joiner.join_by_names(accounts)
    return sorted(dict.fromkeys(joiner.student_of.values()), key=lambda student: student.id)


class _Joiner:
    """Starts with a student for each account, and joins those who are one person."""

    def __init__(self, accounts: list[Account]) -> None:
        """Start with a separate student for each account."""
        self.student_of = {account: Student([account]) for account in accounts}
        self._order = {account: position for position, account in enumerate(accounts)}
        self._by_id = {account.id: account for account in accounts}

    def find(self, id: str) -> Account | None:
        """Return the account with this id, or else the first that is known by it."""
        return self._by_id.get(id) or next((account for account in self.student_of if account.known_as(id)), None)

    def join(self, first: Account, second: Account) -> None:
        """Make one student of the two who have these accounts."""
        one, other = self.student_of[first], self.student_of[second]
        if one is not other:
            one.accounts = sorted(one.accounts + other.accounts, key=self._order.__getitem__)
            self.student_of.update(dict.fromkeys(other.accounts, one))

    def join_by_keys(self, accounts: list[Account]) -> None:
        """Join the accounts that share an e-mail address, a login or an upload."""
        sharing = defaultdict(list)
        for account in accounts:
            login = account.id.casefold() if not account.lms or lms_called(account.lms).ids_are_logins else ""
            for key in sorted({account.email, login, *account.keys} - {""}):
                sharing[key].append(account)
        for first, *others in sharing.values():
            # An address that two people of one list have, such as noreply@, identifies nobody.
            if others and not any(_in_one_list(*pair) for pair in combinations([first, *others], 2)):
                for account in others:
                    if not _are_different_people(self.student_of[first], self.student_of[account]):
                        self.join(first, account)

    def join_by_names(self, accounts: list[Account]) -> None:
        """Join Moodle's participants whose name only one person can have, and note a doubt on other namesakes."""
        called = defaultdict(list)
        for account in accounts:
            is_named = account.name and letters(account.name).rstrip("0123456789") != HIDDEN_NAME
            if is_named and lms_called(account.lms).renumbers:
                called[letters(account.name)].append(account)
        for namesakes in called.values():
            students = dict.fromkeys(self.student_of[account] for account in namesakes)
            pairs = list(combinations(students, 2))
            possible = [pair for pair in pairs if not _are_different_people(*pair)]
            emails = {student.email for student in students} - {""}
            is_sure = possible == pairs and len(emails) < 2 and not any(each.may_be_namesake for each in namesakes)
            for one, other in possible:
                if is_sure:
                    self.join(one.accounts[0], other.accounts[0])
                    self.student_of[one.accounts[0]].by_name = True
                else:
                    one.doubts.append(_first_id(other))
                    other.doubts.append(_first_id(one))


def _first_id(student: Student) -> str:
    """Return the id of the first account that is not anonymous, if there is one."""
    return min(student.accounts, key=lambda account: account.lms == ANONYMOUS).id


def _are_different_people(one: Student, other: Student) -> bool:
    """Return True if one class list has an account of each of the two."""
    return any(_in_one_list(*pair) for pair in product(one.accounts, other.accounts))


def _in_one_list(one: Account, other: Account) -> bool:
    """Return True if two accounts are on the same class list, and so are two people."""
    return (one.lms, one.assignment) == (other.lms, other.assignment) and one.lms != ANONYMOUS
