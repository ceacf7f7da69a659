import os

from survdescent.audit.own_files import is_incomplete, replacing_own_files


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def publish(folder, files):
    with replacing_own_files(folder) as scratch:
        write(scratch, files)


def held_in(folder):
    return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("[!.]*") if p.is_file()}


def test_only_what_an_audit_wrote_is_replaced_or_removed(tmp_path):
    publish(tmp_path, {"tables/a.csv": "1", "tables/old.csv": "1", "tables/edited.csv": "1"})
    mine = {"tables/mine.csv": "mine", "model/notes.txt": "mine"}
    write(tmp_path, mine | {"tables/edited.csv": "edited", "tables/new.csv": "in the way"})
    second = dict.fromkeys(["tables/a.csv", "tables/edited.csv", "tables/new.csv"], "2")
    publish(tmp_path, second)
    kept = {"tables/edited.kept-1.csv": "edited", "tables/new.kept-1.csv": "in the way"}
    assert held_in(tmp_path) == second | mine | kept


def test_a_format_1_folder_loses_its_stale_tables_and_no_others(tmp_path):
    files = ["tables/wins.csv", "tables/mine.csv", "tables/.snakemake_timestamp", "tables/widths.csv"]
    write(tmp_path, dict.fromkeys(files, "1"))
    for age, name in enumerate(files):
        os.utime(tmp_path / name, (60 * age, 60 * age))
    publish(tmp_path, {"tables/cohort.csv": "2"})
    assert set(held_in(tmp_path)) == {"tables/mine.csv", "tables/widths.csv", "tables/cohort.csv"}


def test_a_lost_file_or_a_damaged_model_is_noticed_but_an_edited_table_is_not(tmp_path):
    files = {"tables/a.csv": "1", "model/model.json": "1"}
    publish(tmp_path, files)
    write(tmp_path, {"tables/a.csv": "edited"})
    assert not is_incomplete(tmp_path)
    write(tmp_path, {"model/model.json": ""})
    assert is_incomplete(tmp_path)
    publish(tmp_path, files)
    (tmp_path / "tables/a.csv").unlink()
    assert is_incomplete(tmp_path)
