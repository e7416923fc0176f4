import csv

import pytest

from graphshop import InputError, generate_shop, read_shop, solve, write_shop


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
    assert solve(shop, iterations=100).makespan == 6 + 2 + 5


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
    ],
)
def test_a_broken_file_is_refused_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=f"shop.txt, {message}"):
        read(tmp_path, text)


@pytest.mark.parametrize(("kind", "name"), [("classic", "a.txt"), ("two-stage", "a.jsp"), ("flexible", "a.fjs")])
def test_a_generated_shop_reads_back(tmp_path, kind, name):
    write_shop(shop := generate_shop(kind, jobs=6, machines=4), tmp_path / name)
    assert routes(read_shop(tmp_path / name)) == routes(shop)
