"""Find or open the account of each id in a download and its roster."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from itertools import count

from wavecheck.grading.lesson_key import LessonKey
from wavegrade.intake.download import DownloadedFile
from wavegrade.intake.roster import RosterEntry
from wavegrade.intake.senders import Sender, group_members, is_test_student, match_by_name, name_on_files
from wavegrade.lms import lms_called
from wavegrade.lms.moodle_numbering import number_assignment
from wavegrade.names import letters, words
from wavegrade.term.facts import ID_TITLE, Account, Decision, HandIn, LmsGrade, Term


def enter_accounts(
    term: Term,
    sent: Mapping[Sender, list[DownloadedFile]],
    members: Mapping[Sender, list[str]],
    roster: Mapping[str, RosterEntry],
    lessons: Collection[LessonKey],
) -> dict[tuple[str, str], Account]:
    """Find or add the account of each member, and of all others on the roster. Return them by LMS and id."""
    names: dict[tuple[str, str], str] = {}
    for sender, files in sent.items():
        is_own = members[sender] == [sender.id] and not group_members(sender, roster)
        names |= {account_key(sender, member): name_on_files(files) if is_own else "" for member in members[sender]}
    usual = Counter(lms for lms, _ in names if lms_called(lms).lists_its_ids).most_common(1)
    present = {member for _, member in names}
    for member, listed in roster.items():
        if member not in present:
            # A plain table beside an LMS's download holds that LMS's ids.
            names[_roster_lms(listed.lms) or (usual[0][0] if usual and member.isdecimal() else ""), member] = ""
    entered = {key: _find_or_add_account(term, *key, name, roster.get(key[1])) for key, name in names.items()}
    for (_, member), account in entered.items():
        if roster:
            account.on_roster = bool(account.on_roster) or member in roster
        if member in roster:
            _record_grades(term, account, listed := roster[member])
            if listed.source.columns & {"time", "status"}:
                account.announced = [lesson for lesson in account.announced if lesson not in lessons]
                account.announced += lessons if listed.handed_in or listed.doubts else []
    for sender, id in match_by_name(sent, roster).items():
        entered[sender.lms, sender.id].learn([id.casefold()])
    if participants := [account for account in entered.values() if lms_called(account.lms).renumbers]:
        here = set(participants)
        others = [each for each in term.accounts.values() if lms_called(each.lms).renumbers and each not in here]
        number_assignment(participants, others, mostly_handed_in(sent.values(), lessons), term.moodle)
    return entered


def account_key(sender: Sender, member: str) -> tuple[str, str]:
    """Return the (LMS, id) under which `enter_accounts` has `member`, who is the sender or in the sender's group."""
    return (sender.lms if member == sender.id else _roster_lms(sender.lms)), member


def _roster_lms(lms: str) -> str:
    """Return the LMS whose ids are on this LMS's class list: itself, or none if its downloads have other ids."""
    return lms if lms_called(lms).lists_its_ids else ""


def _record_grades(term: Term, account: Account, listed: RosterEntry) -> None:
    """Keep what the LMS shows for this account, unless a later export has been read."""
    if listed.lms:
        term.titles.setdefault(listed.lms, {}).update({**listed.source.grade_titles, ID_TITLE: listed.source.id_title})
    for name, text in listed.grades.items():
        if name not in account.grades or account.grades[name].saved <= listed.source.saved:
            account.grades[name] = LmsGrade(listed.lms, text, listed.source.saved)


def mostly_handed_in(sent: Iterable[list[DownloadedFile]], lessons: Collection[LessonKey]) -> list[LessonKey]:
    """Return the `lessons` that most of a download is for: each has over half as many senders as the commonest."""
    worked: Counter[str] = Counter()
    for files in sent:
        worked.update({match.lesson for file in files for match in file.matches if match.worked})
    most = max((worked[lesson] for lesson in lessons), default=0)
    return [lesson for lesson in lessons if 2 * worked[lesson] > most]


def remove_misassigned_work(
    term: Term,
    sent: Mapping[Sender, list[DownloadedFile]],
    members: Mapping[Sender, list[str]],
    lessons: Collection[LessonKey],
) -> list[Decision]:
    """Take these files away from each account that no roster has, if they have turned out to be someone else's.

    So it is with a group that was taken for a student. An account with no work left is removed, and what was decided
    about it is returned.
    """
    owners = {file.path: members[sender] for sender, files in sent.items() if sender.lms for file in files}
    groups = {file.path for sender, files in sent.items() if members[sender] != [sender.id] for file in files}

    def is_mistaken(hand_in: HandIn) -> bool:
        """Return True if the hand-in is under an account that no roster has, and its file is now someone else's."""
        account = term.accounts[hand_in.account]
        is_others = hand_in.origin in groups or account.number not in owners.get(hand_in.origin, [account.number])
        return hand_in.lesson in lessons and bool(owners.get(hand_in.origin)) and is_others and not account.on_roster

    mistaken = {each.account for each in term.hand_ins if is_mistaken(each)}
    term.hand_ins = [each for each in term.hand_ins if not is_mistaken(each)]
    mistaken -= {each.account for each in term.hand_ins}
    decided = [each for each in term.decisions if each.account in mistaken]
    term.decisions = [each for each in term.decisions if each.account not in mistaken]
    term.unusable_files = [each for each in term.unusable_files if each.account not in mistaken]
    term.accounts = {id: account for id, account in term.accounts.items() if id not in mistaken}
    return decided


def _find_under_other_id(term: Term, number: str, listed: RosterEntry) -> Account | None:
    """Return the account that an earlier export of this class list had under another of its ids."""
    ids = {id.casefold() for id in listed.other_ids}
    plain = (each for each in term.accounts.values() if not each.lms and each.on_roster)
    if account := next((each for each in plain if ids & {each.id.casefold(), *each.keys}), None):
        account.number = number
    return account


def _find_or_add_account(term: Term, lms: str, number: str, name: str, listed: RosterEntry | None) -> Account:
    """Return the account with this id, with what the roster says of it. Add one if there is none.

    The same id in another LMS, or on Moodle under another name, is another person's.
    """
    lms = lms or (_roster_lms(listed.lms) if listed else "")
    email = listed.email.casefold() if listed else ""
    names = {letters(each) for each in (name, listed.name if listed else "")} - {""}
    has_two_ids = listed and not lms_called(listed.lms).lists_its_ids
    renamed = _find_under_other_id(term, number, listed) if listed and has_two_ids else None
    for id in [renamed.id] if renamed else (number if n == 1 else f"{number}-{n}" for n in count(1)):
        account = term.accounts.setdefault(id, Account(id, lms, number))
        known = {letters(each) for each in account.names}
        same_name = not names or not known or names & known or (email and email == account.email)
        other_email = email and account.email and email != account.email and not names & known
        same_lms = account.lms == lms or "" in (account.lms, lms)
        is_same_person = not lms_called(account.lms).renumbers or (same_name and not other_email)
        if account.number == number and same_lms and is_same_person:
            break
    account.lms = account.lms or lms
    if listed and listed.name:
        old, new = words(account.name), words(listed.name)
        if account.listed and not (old <= new or new <= old):
            account.former_name = account.name
        account.name, account.listed = listed.name, True
    account.name = account.name or name
    account.names += [each for each in dict.fromkeys([name, account.name]) if each and each not in account.names]
    account.email = email or account.email
    account.is_test = is_test_student(account.lms, account.name)
    account.learn([listed.login.casefold()] if listed and listed.login else [])
    if listed and has_two_ids:
        account.learn(sorted(id.casefold() for id in listed.other_ids))
    return account
