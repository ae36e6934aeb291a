import pytest

from firmware_bridge.errors import UserError
from models.sawlog.basket_columns import ColumnChoice
from models.sawlog.baskets import read_known_logs

WIDE = "scan;2x4;2x6\na;1;2\nb;0;3\nc;4;0\n"
ABC = "a.xyz", "b.xyz", "c.xyz"


def read(folder, table, scans=("a.xyz", "b.xyz"), told=None, **choice):
    for name in scans:
        (folder / name).touch()
    (folder / "yield.csv").write_text(table, encoding="utf-8")
    tell = print if told is None else told.append
    return read_known_logs(folder, folder / "yield.csv", tell, ColumnChoice(**choice))


def with_column(name, *cells):
    return "".join(f"{line};{cell}\n" for line, cell in zip(WIDE.splitlines(), [name, *cells], strict=True))


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (with_column("Total général", 3, 3, 4), "'Total général' (a total)"),
        ("scan;Yhteensä;2x4;2x6\na;3;1;2\nb;3;-;3\nc;4;4;\n", "'Yhteensä' (a total)"),
        (
            "scan;2x4;2x6;2x6 Summe;Gesamt\na;1;2;2;3\nb;0;3;3;3\nc;4;0;0;4\n",
            "'2x6 Summe' (a total); 'Gesamt'",
        ),
        (with_column("Length_mm", 3100, 4200, 4900), "'Length_mm' (a measure of the log)"),
        (with_column("Volym m3", "0,2", "0,3", "0,1"), "'Volym m3' (a measure"),
        (with_column("Sweep", 0, 12, 0), "'Sweep' (a measure"),
        (with_column("Nr.", 0, 1, 2), "'Nr.' (row numbers)"),
        (with_column("Topp", 18, 22, 31), "'Topp' (every log has it"),
        (with_column("Species", "pine", "spruce", "pine"), "'Species' (text)"),
        (with_column("Remark", "", "2 knots, see photo", ""), "'Remark' (text)"),
        (with_column("Sawn", "2026-01-05", "2026-01-05", "2026-01-06"), "'Sawn' (text)"),
        (",scan,2x4,2x6\n0,a,1,2\n1,b,0,3\n2,c,4,0\n", "'' (row numbers)"),
        (WIDE + "Totalsumma;5;5\n", "Left out as totals"),
        ("scan;2x4;2x6\na;1;2\nb;0;3\nGran;1;5\nc;4;0\n;5;5\n", "line 4, 6."),
        ("scan;what;n\na;2x6;2\nb;2x6;3\nc;2x4;4\na;2x4;1\n", "the product in 'what' and its count in 'n'"),
        (
            "Antal;Stock;Produkt;Längd;Art\n1;a;2x4;31;tall\n2;a;2x6;31;tall\n3;b;2x6;42;gran\n4;c;2x4;49;tall\n",
            "'Antal'",
        ),
        ("Log,,Sawn\nscan,product,n\na,2x4,1\na,2x6,2\nb,2x6,3\nc,2x4,4\n", "its count in 'n'"),
        ("log,product\na,2x4\n" + "a,2x6\n" * 2 + "b,2x6\n" * 3 + "c,2x4\n" * 4, "one piece to a row"),
        (
            "log,product,n\na,2x4,1\na,2x6,2\na,Alla,3\nb,2x6,3\nb,Alla,3\nc,2x4,4\nc,Alla,4\n",
            "'Alla' (a total)",
        ),
    ],
)
def test_a_mills_own_table_gives_the_same_baskets_and_says_how(tmp_path, table, said):
    known = read(tmp_path, table, ABC, told := [])
    assert (known.products, known.baskets.tolist()) == (("2x4", "2x6"), [[1, 2], [0, 3], [4, 0]])
    assert said in " ".join(told)


def test_a_measure_stands_out_among_products_that_have_no_size_in_their_names(tmp_path):
    assert read(tmp_path, "scan,stud,beam,Topp,Alla\na,1,2,180,3\nb,2,5,260,7\n").products == ("stud", "beam")


def test_units_notes_and_a_repeated_header_are_no_baskets(tmp_path):
    table = "scan;p;q\n;pcs;pcs\na;1;2\nscan;p;q\nb;3;5\nPrinted in week 12\n"
    assert read(tmp_path, table).baskets.tolist() == [[1, 2], [3, 5]]


def test_sizes_that_add_up_by_chance_stay_products(tmp_path):
    assert read(tmp_path, with_column("2x8", 3, 3, 4), ABC).products == ("2x4", "2x6", "2x8")


def test_the_user_has_the_last_word_on_a_column(tmp_path):
    table = with_column("Chips", 7, 8, 9)
    assert read(tmp_path, table, ABC, ignore=["2X4"], keep=["chips"]).products == ("2x6", "Chips")
    with pytest.raises(UserError, match="no column 'Bark'"):
        read(tmp_path, table, ABC, ignore=["Bark"])


def test_names_match_however_they_are_written(tmp_path):
    table = "Scan;2x4;2X6;Total\nLOG.1;1,5;;1,5\nÅ.ply;0;2;2\n12;3;3;6\nC:\\b.npy;4;0;4\nTotal;8,5;5;13,5\n"
    known = read(tmp_path, table, ["0012.xyz", "a\u030a.PLY", "b.npy", "log.1.xyz"])
    assert known.products == ("2x4", "2X6")
    assert known.baskets.tolist() == [[3, 3], [0, 2], [4, 0], [1.5, 0]]


def test_the_names_may_stand_in_any_column(tmp_path):
    assert read(tmp_path, "p,q,scan\n3,4,b\n1,2,a\n").baskets.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("scan,p\na,1\n", r"b\.xyz has no basket"),
        ("scan,p\na,1\nb,1\nc,1\n", "line 4: 'c' has no scan"),
        ("scan,p\na,1\nb,-1\n", "line 3: 'b' has a negative count, -1, of 'p'"),
        ("scan,p\na,1\nb,\n", "line 3: the basket of 'b' is blank"),
        ("scan,p\na,1\nb,1\nA.xyz,2\n", "line 4: 'A.xyz' already has a basket on line 2"),
        ("scan,,p\na,1,1\nb,1,1\n", "line 1: the header must name a product"),
        ("scan,p\na,1\nb,l\n", "line 3: 'l' under 'p' is not a number"),
        ("scan,product,n\na,p,2\na,p,2\nb,p,1\n", "line 3: this repeats line 2"),
        ("scan,product\na,p\n,q\n,q\nb,q\n", "line 3: this row names no scan"),
        ("scan,product,n\na,p,1\n,q,5\nb,q,1\n", "line 3: this row names no scan"),
        ("scan,t,w,n\na,25,75,2\na,50,99,1\nb,25,75,1\n", "unclear among 't', 'w', 'n'"),
        ("scan\na\nb\n", "line 1: the header must name a product"),
    ],
)
def test_a_mistake_is_named(tmp_path, table, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, table)


def test_a_name_that_fits_two_scans_is_not_guessed(tmp_path):
    with pytest.raises(UserError, match=r"'a' could be .*a\.ply or .*a\.xyz"):
        read(tmp_path, "scan,p\na,1\n", ["a.xyz", "a.ply"])
