import socket
from functools import partial

import pandas as pd
import pyarrow as pa
import pytest

import foretell as ft
from foretell.api import folder
from foretell.cli.commands import run
from foretell.cluster.connection import connected
from foretell.cluster.executor import on_cluster
from foretell.cluster.folder import Folder, _buckets, ray_data
from foretell.cluster.isolation import private_settings
from foretell.core.task import silent
from tests.cluster import jobs

pytestmark = [pytest.mark.ray, pytest.mark.xdist_group("ray")]
same = partial(pd.testing.assert_frame_equal, check_exact=True)


@pytest.fixture(scope="module")
def nodes(ray_environment):
    """Two nodes of one core each, on loopback."""
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        with private_settings():
            for _ in range(2):
                cluster.add_node(num_cpus=1, include_dashboard=False)
        yield cluster
    finally:
        cluster.shutdown()


@pytest.fixture(scope="module")
def address(nodes):
    """One connection serves every test, since each needs fresh workers."""
    with connected(nodes.address):
        yield nodes.address


def test_nested_jobs_reach_both_nodes_and_come_back_in_order(address):
    with on_cluster(address, None, "auto", silent) as cluster:
        (done,) = cluster.map(partial(jobs.spread, cluster), [range(40)])
    assert [item for item, _ in done] == list(range(40))
    assert len({node for _, node in done}) == 2
    assert 2 <= len(cluster.workers) <= 4


def test_an_error_arrives_as_it_was_raised(address):
    with on_cluster(address, 1, "auto", silent) as cluster, pytest.raises(ft.DataError, match=r"^Cell 7 is bad\.$"):
        cluster.map(jobs.refuse, [7])


def test_an_ensemble_with_a_network_gives_the_forecasts_of_one_machine(address):
    network = ft.MLP(hidden=(4,), lookback=6, training=ft.Training(steps=20))
    model = ft.Ensemble(members=(network, ft.Linear(), ft.ETS()))
    here, there = (ft.forecast(jobs.shops(), 3, model=model, cluster=cluster) for cluster in (None, address))
    same(there.frame, here.frame)
    same(there.scores, here.scores)
    assert len(there.findings.ray_workers) >= 2
    assert there.summary == f"{here.summary}\n{len(there.findings.ray_workers)} Ray workers took part."


def test_shards_of_series_go_to_several_workers_and_give_the_forecasts_of_one_machine(address):
    table = jobs.shops(ft.Drift.shard_series + 1000, 6)
    forecaster = ft.fit(jobs.shops(), 3, model="drift", cluster=address)
    here, there = (forecaster.predict(table, cluster=cluster) for cluster in (None, address))
    same(there.frame, here.frame)
    assert len(there.findings.ray_workers) >= 2


def test_refits_survive_a_killed_worker(address, tmp_path):
    model = jobs.Doomed(grave=str(tmp_path / "grave"))
    there = ft.backtest(jobs.shops(), 3, model=model, refit=True, cluster=address)
    assert (tmp_path / "grave").exists()
    same(there.frame, ft.backtest(jobs.shops(), 3, model=model, refit=True).frame)


def test_what_cannot_be_honoured_is_refused(address):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refusals = {"nothing answers": f"127.0.0.1:{closed.getsockname()[1]}", "HOST:PORT": "here", "already": "local"}
        for said, cluster in refusals.items():
            with pytest.raises(ft.OptionError, match=said):
                ft.forecast(jobs.shops(), model="naive", cluster=cluster)
    with pytest.raises(ft.OptionError, match="no GPU"):
        ft.forecast(jobs.shops(), model="naive", cluster=address, device="gpu")


@pytest.fixture
def by_year(tmp_path, monkeypatch):
    """A folder in which every series spans every file, and that makes three partitions."""
    monkeypatch.setattr(folder, "PARTITION_ROWS", 160)

    def write(table):
        table.assign(year=table["month"].dt.year).to_parquet(tmp_path / "sales", partition_cols=["year"])
        return tmp_path / "sales"

    return write


def test_a_folder_is_forecast_by_a_model_that_learned_from_one_partition(address, by_year, tmp_path):
    out = tmp_path / "next.parquet"
    result = ft.forecast_folder(by_year(jobs.shops()), out, 3, model="linear", target="sales", cluster=address)
    assert (result.series, result.partitions, len(result.sample.table.panel)) == (12, 3, 4)
    written = pd.read_parquet(out).sort_values(["shop", "month"], ignore_index=True)
    pd.testing.assert_frame_equal(written, result.sample.forecaster.predict(jobs.shops()).frame, rtol=1e-9)


def test_the_command_on_a_folder_gives_the_rows_of_one_file(address, by_year, tmp_path, capfd):
    jobs.shops().to_parquet(tmp_path / "one.parquet")
    options = ["--target", "sales", "--model", "theta", "--no-backtest", "--level", "none", "--quiet", "--out"]
    assert run(["forecast", str(by_year(jobs.shops())), "--cluster", address, *options, str(tmp_path / "a.csv")]) == 0
    assert run(["forecast", str(tmp_path / "one.parquet"), *options, str(tmp_path / "b.csv")]) == 0
    assert capfd.readouterr() == ("", "")
    parts, whole = (pd.read_csv(tmp_path / name) for name in ("a.csv", "b.csv"))
    pd.testing.assert_frame_equal(parts.sort_values(["shop", "month"], ignore_index=True), whole, rtol=1e-9)


def test_the_series_of_a_folder_end_together_whatever_the_sample_shows(address, by_year, tmp_path):
    table = jobs.shops()
    buckets = _buckets(["shop"], pa.table(table))
    ranks = pd.Series(buckets).rank(method="dense")
    late = (ranks <= 5) & (table["month"] > "2023-03")  # the whole sample
    gone = (ranks == 12) & (table["month"] > "2021-01")
    table["shop"] = table["shop"].mask(table["month"] < "2020-06", table["shop"].str.upper())
    table = table[~late & ~gone]
    out = tmp_path / "next.parquet"
    result = ft.forecast_folder(by_year(table), out, 3, model="naive", target="sales", cluster=address)
    assert result.series == 11
    assert pd.read_parquet(out).groupby("month").size().to_dict() == dict.fromkeys(
        pd.date_range("2023-05", periods=3, freq="MS"), 11
    )


def test_a_fault_in_a_later_partition_leaves_the_old_output(address, by_year, tmp_path):
    table, out = jobs.shops(), tmp_path / "next.csv"
    out.write_text("old")
    clash = table.iloc[[_buckets(["shop"], pa.table(table)).argmax()]].assign(sales=1.0)
    with pytest.raises(ft.DataError, match=r"In a partition of .*--duplicates"):
        ft.forecast_folder(
            by_year(pd.concat([table, clash])), out, model="naive", id="shop", target="sales", cluster=address
        )
    assert out.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"sales", "next.csv"}


def test_only_a_job_with_a_gpu_sees_one_and_its_worker_then_ends(nodes, address, tmp_path):
    with private_settings():
        node = nodes.add_node(num_cpus=1, num_gpus=1)  # Ray takes the count on trust
    try:
        jobs.shops().to_parquet(tmp_path / "shops.parquet")
        seen = {}
        for device in ("auto", "gpu"):
            with on_cluster(address, 1, device, silent) as cluster, ray_data():
                partitions = Folder.open(tmp_path).partitions(["shop"], 160)
                on_partitions = partitions.map_rest(jobs.visible_gpus, ["shop"], cluster)
                seen[device] = [*cluster.map(jobs.visible_gpus, range(2)), *on_partitions]
    finally:
        nodes.remove_node(node)
    assert [gpus for gpus, _ in seen["auto"]] == [""] * 4
    assert [gpus for gpus, _ in seen["gpu"]] == ["0"] * 4
    assert len({process for _, process in seen["gpu"]}) == 4
