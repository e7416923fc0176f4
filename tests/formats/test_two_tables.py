"""Sheets that are not one table of the kind that their name suggests."""

import pytest

from graphshop import InputError, read_shop

NOW = "2027-03-01 06:00"
STEPS = "Job,Step,Machine,Run Time (min)"
TWO = f"{STEPS}\nA,10,MILL,60\nB,10,SAW,30\n"
ORDERS = "Order,Due Date\nA,2027-03-04\nB,2027-03-09\n"


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (f"{TWO}\n{ORDERS}", "row 5 has the headings of another"),
        (f"{TWO}Orders\n{ORDERS}", "row 5 has the headings of another"),
        (f"Orders\n{ORDERS}\nSteps\n{TWO}", "row 2 has the headings of another"),
        (ORDERS + "C,2027-03-09\n" * 61 + f"\n{TWO}", "row 66 has the headings"),
        (f"{STEPS},,Order,Due Date\nA,10,MILL,60,,B,2027-03-04\nB,10,SAW,5,,A,2027-03-09\n", 'begins at "Order"'),
        (f"{STEPS},,Tool,Copies\nA,10,MILL,60,,Jig,2\nB,10,SAW,5,,,\n", 'begins at "Tool"'),
    ],
)
def test_two_tables_on_one_sheet_are_refused_as_such(tables, text, place):
    with pytest.raises(InputError, match=f"^[^\n]*two tables.*{place}[^\n]*$"):
        read_shop(tables(operations=text), now=NOW)


@pytest.mark.parametrize(
    "texts",
    [
        {"operations": f"{STEPS}\nA,10,MILL,60\n\n{STEPS}\nB,10,SAW,30\n"},
        {"operations": f"Work Center,Date\nAll,2027-03-01\n\n{TWO}"},
        {"operations": "Job,Step,,Machine,Run Time (min)\nA,10,,MILL,60\nB,10,,SAW,30\n"},
        {"operations": f"{STEPS},,Setup (min),Lag (h)\nA,10,MILL,60,,5,1\nB,10,SAW,30,,,\n"},
        {"operations": TWO, "notes": "Customer,Remark,\nAcme,call\n\nDescription,Status,Date\nx,y,z\n"},
    ],
)
def test_repeated_headings_a_title_block_and_spacing_are_no_second_table(tables, texts):
    assert read_shop(tables(**texts), now=NOW).num_operations == 2


@pytest.mark.parametrize("staff", ["Name\nAnn\nBob\n", "Employee,Name,Phone\nE1,Ann,201\nE2,Bob,202\n"])
def test_a_bare_list_of_staff_is_the_workforce_only_if_the_user_says_so(tables, staff):
    folder = tables(operations=TWO, Staff=staff)
    shop = read_shop(folder, now=NOW)
    (warning,) = shop.warnings
    assert not shop.people and '--map "Staff=people"' in warning
    assert len(read_shop(folder, now=NOW, names={"Staff": "people"}).people) == 2


@pytest.mark.parametrize(
    "texts",
    [
        {"absences": "Employee,Date\nAnn,2027-03-02\n"},
        {"operations": f"{STEPS},Crew\nA,10,MILL,60,2\n"},
        {"Staff": "Name,MILL,SAW\nAnn,x,\nBob,,x\n"},
    ],
)
def test_a_list_of_staff_counts_where_the_tables_plan_with_people(tables, texts):
    shop = read_shop(tables(**{"operations": TWO, "Staff": "Name\nAnn\nBob\n"} | texts), now=NOW)
    assert [person.name for person in shop.people] == ["Ann", "Bob"]
