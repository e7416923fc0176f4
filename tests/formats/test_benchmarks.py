import csv
import json

import pytest

from graphshop import InputError, generate_shop, read_shop, solve, write_shop
from graphshop.solving.bounds_file import best_known


def routes(shop):
    """With machines counted from 0."""
    number = {machine.name: at for at, machine in enumerate(shop.machines)}
    return [[{number[name]: time for name, time in op.durations.items()} for op in job.operations] for job in shop.jobs]


def read(tmp_path, text, name="shop.txt"):
    (tmp_path / name).write_bytes(text.encode())
    return read_shop(tmp_path / name)


def test_ta01_begins_as_taillard_printed_it():
    assert routes(read_shop("ta01"))[0][:3] == [{6: 94}, {12: 66}, {4: 10}]


def test_all_of_taillards_instances_are_rebuilt_from_their_seeds(data):
    for number in range(1, 81):
        assert read_shop(f"ta{number:02}") == read_shop(data / f"shops/jsp/ta{number:02}.txt")


def test_every_public_instance_has_the_size_that_the_bounds_table_gives(data):
    with (data / "shops/bounds.csv").open() as file:
        for row in csv.DictReader(file):
            for path in (data / "shops" / row["set"]).glob(f"{row['name']}.*"):
                if path.stat().st_size < 100_000:
                    shop = read_shop(path)
                    assert (len(shop.jobs), len(shop.machines)) == (int(row["jobs"]), int(row["machines"])), path


@pytest.mark.parametrize(
    ("layout", "instance", "same"),
    [
        ("orlib_multi/jobshop1.txt", "ft06", "jsp/ft06.txt"),
        ("job_shop_lib_json/benchmark_instances.json", "LA01", "jsp/la01.txt"),
        ("scheduleopt_json/ft06.json", None, "jsp/ft06.txt"),
        ("scheduleopt_json/mk01.json", None, "fjsp/brandimarte/mk01.fjs"),
        ("fjsp_zero_based/mk01.txt", None, "fjsp/brandimarte/mk01.fjs"),
        ("fjsp_classic_tabs/Mk01.fjs", None, "fjsp/brandimarte/mk01.fjs"),
        ("taillard_single/tai01.txt", None, "jsp/ta01.txt"),
        ("taillard_original/tai020_15.txt", "ta12", "jsp/ta12.txt"),
    ],
)
def test_each_layout_gives_the_same_shop(data, layout, instance, same):
    assert routes(read_shop(data / "shops/formats" / layout, instance=instance)) == routes(
        read_shop(data / "shops" / same)
    )


def test_a_file_of_many_names_them(data):
    with pytest.raises(InputError, match=r"holds 82 instances.*--instance.*abz5"):
        read_shop(data / "shops/formats/orlib_multi/jobshop1.txt")


def test_setup_matrices_run_from_the_row_to_the_column(tmp_path):
    shop = read(tmp_path, "2 1 1\n1 1 1 5\n1 1 1 6\n\n0 9\n2 0\n", "shop.fjs")
    first, second = (job.operations[0].family for job in shop.jobs)
    assert shop.machines[0].changeovers == {(first, second): 9, (second, first): 2}


@pytest.mark.parametrize("name", ["shop.fjs", "shop.txt"])
def test_workers_keep_their_numbers_and_a_duration_is_the_fastest_workers(tmp_path, name):
    shop = read(tmp_path, "2 2 3\n1 2 1 2 1 5 3 4.5 2 1 2 7\n2 1 2 1 3 1 1 1 1 1 2\n", name)
    first = shop.jobs[0].operations[0]
    assert (first.operators, first.durations) == ({"1": {"1": 50, "3": 45}, "2": {"2": 70}}, {"1": 45, "2": 70})
    assert [person.name for person in shop.people] == ["1", "2", "3"] and shop.num_operations == 3
    with pytest.raises(InputError, match="cannot hold the shop's people"):
        write_shop(shop, tmp_path / "again.fjs")


def test_a_third_number_in_the_header_alone_means_no_workers_and_no_graph(tmp_path):
    assert routes(read(tmp_path, "1 2 2\n2 2 1 1 2 1 1 1 5\n")) == [[{0: 1, 1: 1}, {0: 5}]]
    assert routes(read(tmp_path, "2 1 55\n0 3\n0 4\n")) == [[{0: 3}], [{0: 4}]]


def test_a_graphs_jobs_are_its_connected_parts_and_its_steps_keep_their_numbers(tmp_path):
    arcs = [(4, 0), (2, 0), (1, 3)]
    text = "# two parts\n5 3 2\n4 0\n2 0\n1 3\n" + "".join(f"1 1 {time}\n" for time in range(5))
    shop = read(tmp_path, text)
    steps = [[(step.step, step.durations["1"], step.after) for step in job.operations] for job in shop.jobs]
    assert steps == [[("2", 2, None), ("4", 4, ()), ("0", 0, ("2", "4"))], [("1", 1, None), ("3", 3, None)]]
    records = {
        "operations": [{"operation": number, "machine": 1, "duration": number} for number in range(5)],
        "precedences": [{"before": before, "after": after} for before, after in arcs],
    }
    assert read(tmp_path, json.dumps(records), "shop.json").jobs == shop.jobs
    with pytest.raises(InputError, match="cannot hold the shop's assemblies"):
        write_shop(shop, tmp_path / "again.txt")
    with pytest.raises(InputError, match="form a cycle: 0 before 2 before 0"):
        read(tmp_path, text.replace("4 0", "0 2"))


def test_the_public_files_with_workers_and_assemblies_are_read_whole(data):
    paths = sorted((data / "shops/workers").iterdir())
    known = best_known(data / "shops/workers_bounds.csv", paths)
    assert len(known) == 15 and known[paths[0]] == 38
    for path in paths[:3]:
        shop, plain = read_shop(path), read_shop(data / "shops/fjsp/brandimarte" / path.name[1:])
        assert [list(map(set, route)) for route in routes(shop)] == [list(map(set, route)) for route in routes(plain)]
    for path in (data / "shops/assemblies").iterdir():
        header, *lines = (line.split() for line in path.read_text().splitlines() if line.strip() and line[0] != "#")
        shop = read_shop(path)
        arcs = sorted([before.step, after.step] for job in shop.jobs for before, after in job.arcs())
        assert (shop.num_operations, arcs) == (int(header[0]), sorted(lines[: int(header[1])]))


def test_a_benchmark_layout_names_each_trait_that_it_cannot_hold(tmp_path):
    lost = "people, tools, loads, assemblies, outside work, efficiencies, lights-out machines, earliest starts"
    with pytest.raises(InputError, match=lost):
        write_shop(generate_shop("plant", traits="all"), tmp_path / "shop.fjs")


def test_decimals_are_kept(tmp_path):
    assert solve(read(tmp_path, "\ufeff# two jobs\r\n2 1\r\n0\t1.25\r\n0 0.001")).makespan == 1.251


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file is empty"),
        ("2 2\n0 1 1 2\n1 3 0", "line 3: a job is pairs"),
        ("2 2\n0 1 1 2\n1 3", "line 3: the line seems cut short"),
        ("2 2\n0 1 1 2", "line 2: the file ends after 1 of its 2 jobs"),
        ("2 2\n0 1 1 -2\n1 3 0 4", "line 2: -2 is negative"),
        ("2 2\n0 1 1 2\n1 x 0 4", 'line 3: "x" is not a number'),
        ("2 2\n0 1 1 2\n7 3 0 4", "line 3: machine 7 is out of range"),
        ("2 2 2\n1 1 1 1 1 5\n1 1 2 1 3 5", "line 3: worker 3 is out of range"),
        ("2 2 2\n1 1 1 1 1 5\n2 1 2 1 2 5 1", "line 3: the line ends in operation 2 of 2"),
        ("2 2 2\n1 1 1 1 1 5\n1 1 2 1 1 5 7", "line 3: the job has 1 operations, and 1 more numbers follow"),
        ("1 2\n0 1 1 2\n1 3 0 4", "line 3: the header promises 1 jobs, but more lines follow"),
        ("0 2\n0 1 1 2", "line 1: a shop needs at least one job"),
        ("1 1\n0 0.1234567", "line 2: 0.1234567 has more than 6 decimals"),
        ("1 1\n0.5 1", "line 2: 0.5 is not a whole number"),
        ("2 2\nTimes\n1 2\n3\nMachines\n1 2\n2 1", "line 4: this row of a matrix needs 2 numbers, but has 1"),
        ("2 2\nTimes\n1 2\nMachines\n1 2\n2 1", "line 6: Times and Machines need 2 rows each"),
        ("2 1 1\n1 1 1 5\n1 1 1 6\n0 9", "line 4: 1 setup matrices need 2 rows, not 1"),
        ("2 1 1\n0 1\n1 0 5", "line 3: 1 arcs and 2 operations need 3 lines"),
        ("2 1 1\n0 2\n1 0 5\n1 0 5", "line 2: operation 2 is out of range"),
        ("2 1 1\n0 1\n1 0 5\n2 0 5", "line 4: 2 pairs of machine and duration are promised"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"shop.txt, {message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("kind", "name"), [("classic", "a.txt"), ("two-stage", "a.jsp"), ("flexible", "a.fjs")])
def test_a_generated_shop_reads_back(tmp_path, kind, name):
    write_shop(shop := generate_shop(kind, jobs=6, machines=4), tmp_path / name)
    assert routes(read_shop(tmp_path / name)) == routes(shop)


@pytest.mark.parametrize("times", ["5 1 6", "6 1 5"])
def test_two_durations_on_one_machine_are_refused(tmp_path, times):
    with pytest.raises(InputError, match="line 2: an operation has two durations on machine 1"):
        read(tmp_path, f"1 2\n1 2 1 {times}\n", "shop.fjs")


def test_two_durations_for_one_worker_are_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: an operation has two durations for worker 1 on machine 2"):
        read(tmp_path, "2 2 2\n1 1 1 1 1 5\n1 1 2 2 1 5 1 6", "shop.fjs")


@pytest.mark.parametrize(("machines", "wrong"), [("0012", "line 5: machine 2"), ("2210", "line 5: machine 0")])
def test_where_machines_count_both_from_0_and_from_1_the_rarer_is_the_mistake(tmp_path, machines, wrong):
    with pytest.raises(InputError, match=f"^[^\n]*{wrong} is out of range[^\n]*$"):
        read(tmp_path, "4 2\n" + "".join(f"1 1 {machine} 5\n" for machine in machines), "shop.fjs")


def test_now_may_have_more_decimals_than_the_file(tmp_path):
    (tmp_path / "shop.txt").write_text("1 1\n0 5\n")
    shop = read_shop(tmp_path / "shop.txt", now="0.25")
    assert (shop.now, routes(shop)) == (25, [[{0: 500}]])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"duration_matrix": [[5]]}, "'machines_matrix' is missing"),
        ({"duration_matrix": [[5, 6]], "machines_matrix": [[0]]}, "job 0: the lists do not have the shape"),
        ({"duration_matrix": [[5, 6]], "machines_matrix": [[0, 2]], "machines": 2}, "machine 2 is out of range"),
        ({"duration_matrix": [[5]], "machines_matrix": [[0]], "jobs": 2}, "2 jobs are declared, but 1 are listed"),
        ({"data": [{"job": 0, "operation": 0, "machine": 0}]}, "record 1: 'duration' is missing"),
        ({"operations": [], "precedences": [{"before": 3, "after": 3}]}, "names operation 3, which is not listed"),
        ({"tasks": []}, "is not a saved plan, nor a shop"),
    ],
)
def test_a_broken_json_file_is_refused_with_its_cause(tmp_path, document, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, json.dumps(document), "shop.json")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_named_instances_are_found_whatever_ends_a_line(tmp_path, end):
    text = end.join(["Some shops", " instance a", " +++", " A shop", " 1 2", " 0 5 1 7", " +++"])
    assert routes(read(tmp_path, text)) == [[{0: 5}, {1: 7}]]
