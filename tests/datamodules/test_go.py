import io
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from sgfmill import boards
from sgfmill import sgf as sgfmill

import zoo
from datamodules import GoCodec, GoGames, UserError
from datamodules.go import codec, sgf
from support import assert_same, random_game, save_games, summary

NAMES = GoCodec().classes


def at(point):
    """SGF's name for a point such as Q16."""
    row, column = divmod(NAMES.index(point), 19)
    return f"[{chr(97 + column)}{chr(97 + row)}]"


def record(black="", white="", moves="", first="B"):
    setup = "".join(f"A{c}{''.join(map(at, s.split()))}" for c, s in (("B", black), ("W", white)) if s)
    turns = [f";{'BW'[(i + (first == 'W')) % 2]}{'[]' if m == '-' else at(m)}" for i, m in enumerate(moves.split())]
    return f"(;SZ[19]{setup}PL[{first}]{''.join(turns)})"


class Position:
    def __init__(self, *args, text=None, **options):
        self.planes = GoCodec().read([text or record(*args, **options)])[0].flatten(1)

    def __getitem__(self, plane):
        return {NAMES[point] for point in self.planes[plane].nonzero()[:, 0]}

    def count(self, first_plane, point):
        """Which of the eight planes is on."""
        return self.planes[first_plane : first_plane + 8, NAMES.index(point)].nonzero()[:, 0].tolist()


def test_stones_are_relative_to_the_mover_and_have_an_age():
    position = Position(moves="Q16 D4 C3 - R4")
    assert (position[codec.OWN], position[codec.OPPONENT]) == ({"D4"}, {"Q16", "C3", "R4"})
    assert [len(position[plane]) for plane in (codec.VACANT, codec.ONES, codec.ZEROS)] == [357, 361, 0]
    assert [position.count(codec.AGE, point) for point in ("R4", "C3", "Q16", "K10")] == [[0], [2], [4], []]
    assert Position(moves="A1 B2 C3 D4 E5 F6 G7 H8 J9 K10").count(codec.AGE, "A1") == [7]


def test_liberties_are_those_of_the_chain():
    position = Position("A1 D4 D5 K10 K11 K12 K13", "A2 E4")
    assert [position.count(codec.LIBERTIES, point) for point in ("A1", "A2", "D5", "K10")] == [[0], [1], [4], [7]]


def test_what_a_move_would_do():
    position = Position("A2 B2 T1 S1", "A1 B1 T2 S2 R2")
    assert [position.count(codec.CAPTURE_SIZE, point) for point in ("C1", "K10", "A2")] == [[2], [0], []]
    assert [position.count(codec.LIBERTIES_AFTER, point) for point in ("C1", "K10", "R1")] == [[2], [3], [0]]
    assert [position.count(codec.SELF_ATARI_SIZE, point) for point in ("R1", "C1")] == [[2], []]


def test_suicide_and_own_eyes_are_not_sensible_but_a_false_eye_is():
    position = Position("A2 B1 T2 S1 K9 K11 J10 L10", "A18 B19 S2 J9")
    assert position[codec.VACANT] - position[codec.SENSIBLE] == {"A1", "A19", "K10"}
    assert (position.count(codec.CAPTURE_SIZE, "A19"), position.count(codec.CAPTURE_SIZE, "A1")) == ([], [0])


def test_a_ko_cannot_be_retaken_at_once():
    stones = ("C4 D5 D3", "D4 E5 E3 F4")
    assert "D4" not in Position(*stones, "E4")[codec.SENSIBLE]
    assert Position(*stones, "E4 Q16 Q4").count(codec.CAPTURE_SIZE, "D4") == [1]
    assert "D4" in Position(text=record(*stones, "E4")[:-1] + f";B{at('D4')})")[codec.OPPONENT]  # filled by the taker
    with pytest.raises(UserError, match="D4 on turn 2 is illegal"):
        Position(*stones, "E4 D4")


def test_a_ladder_runs_across_the_board_unless_a_stone_breaks_it():
    black = "C4 D3 E3"  # D5 drives D4 to the upper right; E4 lets it out
    assert Position(black, "D4")[codec.LADDER_CAPTURE] == {"D5"}
    assert Position(black, "D4 Q16")[codec.LADDER_CAPTURE] == set()
    assert Position(black, "D4 Q4")[codec.LADDER_CAPTURE] == {"D5"}
    assert Position(black, "D4", "D5")[codec.LADDER_ESCAPE] == set()
    assert Position(black, "D4 Q16", "D5")[codec.LADDER_ESCAPE] == {"E4"}


def test_taking_a_hunter_escapes_too():
    assert Position("C4 D3 E3 D5", "D4 C5 B4", first="W")[codec.LADDER_ESCAPE] >= {"C3"}


def assert_boards_are_sgfmills(content):
    (game,), board = sgf.games_in(content), boards.Board(19)
    planes = GoCodec().encode(torch.from_numpy(game.positions()))
    moves = [node.get_move() for node in sgfmill.Sgf_game.from_bytes(content, "latin-1").get_main_sequence()]
    for x, label, (colour, (row, column)) in zip(planes, game.moves(), [m for m in moves if m[1]], strict=True):
        stones = np.array(board.board[::-1], object)
        assert np.array_equal(x[codec.OWN], stones == colour)
        assert np.array_equal(x[codec.OPPONENT], stones == "bw".replace(colour, ""))
        before = len(board.list_occupied_points())
        board.play(row, column, colour)
        assert label == (18 - row) * 19 + column
        assert x[codec.CAPTURE_SIZE + min(7, before + 1 - len(board.list_occupied_points())), 18 - row, column] == 1


def test_captures_are_sgfmills_in_crowded_games():
    for seed in range(3):
        assert_boards_are_sgfmills(random_game(seed, 120, side=6).encode())


def test_real_games_are_read_and_their_captures_are_sgfmills(real_path):
    files = sorted(real_path("go").rglob("*.sgf"))
    for file in files[::200]:
        assert_boards_are_sgfmills(file.read_bytes())
    games = {file.stem: game for file in files for game in sgf.games_in(file.read_bytes())}
    faulty = {name for name, game in games.items() if isinstance(game, sgf.Fault)}
    assert faulty == {"M-65-5", "M-77-1", "M-77-2", "M-77-4", "T-22-4"}  # each plays on a stone


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "shift_jis", "gbk", "big5", "latin-1"])
def test_names_in_any_encoding(encoding):
    names = {"shift_jis": "ゾ能", "gbk": "慮慭", "big5": "也功", "latin-1": "Zoë"}  # their second bytes are ] and \
    name = names.get(encoding, "柯洁")
    text = f"(;PB[{name}]AB[dd]PW[{name[::-1]}]C[a \\] b]\r\n;W[pp]C[{name}];B[dp])"
    Path("game.sgf").write_bytes(text.encode(encoding))
    assert_same(GoCodec().read(["game.sgf"]), GoCodec().read(["(;AB[dd];W[pp];B[dp])"]))


def test_handicaps_passes_and_variations():
    assert Position(text="(;HA[2]AB[dp][pd])")[codec.OPPONENT] == {"D4", "Q16"}
    assert Position(text="(;HA[5];W[aa])")[codec.OWN] == {"D4", "Q16", "D16", "Q4", "K10"}
    assert Position(text="(;HA[2];B[aa];B[bb])")[codec.OPPONENT] == {"A19", "B18"}
    (game,) = sgf.games_in(b"(;AB[aa:bb];W[tt];B[c\r\nc](;W[];B[dd](;W[ee])(;W[gg]))(;W[ff]))")
    assert [NAMES[point] for point in game.moves()] == ["C17", "D16", "E15"]
    assert GoCodec().encode(torch.from_numpy(game.positions()))[:, codec.OWN].sum((1, 2)).tolist() == [4, 5, 0]


def test_files_folders_and_archives_give_the_same_split_by_game():
    save_games("games", 20)
    Path("all.SGF").write_text("\n".join(file.read_text() for file in Path("games").iterdir()))
    archives = [shutil.make_archive("packed", kind, "games") for kind in ("zip", "gztar")]
    data = GoGames("games")
    assert [len(data.games(split)) for split in ("train", "val", "test")] == [16, 2, 2]
    rows = [data.collection("train").rows_of(data.games(split)) for split in ("train", "val", "test")]
    assert sorted(torch.cat(rows).tolist()) == list(range(20 * 12))
    assert {GoGames(path).fingerprint("val") for path in ["all.SGF", *archives]} == {data.fingerprint("val")}


def test_symmetries_move_the_stones_and_the_label_alike():
    Path("game.sgf").write_text(record(moves="C2 D7"))
    gather = GoGames("game.sgf", val_size=0, test_size=0).gatherer("train")
    x, y = gather(torch.ones(100, dtype=torch.long), (0, 0, 0, 0))
    pairs = {(NAMES[each.argmax()], NAMES[move]) for each, move in zip(x[:, codec.OPPONENT], y, strict=True)}
    assert pairs == {
        tuple(pair.split("-"))
        for pair in ["C2-D7", "R2-Q7", "C18-D13", "R18-Q13", "B3-G4", "S3-N4", "B17-G16", "S17-N16"]
    }


def test_unusable_games_are_counted_and_the_policy_plays_legal_moves(zoo_command, visit):
    save_games("games", 20)
    odd = ["(;SZ[9];B[aa])", "(;SZ[13];B[aa])", "(;;B[aa];W[aa])", "(;;B[aa];AW[cc])", "(;;B[zz])", "(;;B[a", "(;)"]
    for i, text in enumerate([*odd, Path("games/0.sgf").read_text()]):
        Path(f"games/odd{i}.sgf").write_text(text)
    model = "--model AlphaGoPolicy --model.depth 2 --model.width 0.1"
    said = zoo_command(f"fit {model} --data GoGames --data.path games --run_dir run").err
    assert "1 with an illegal move, such as" in said
    assert "odd2.sgf: A19 on turn 2 is illegal" in said
    counts = {name[11:]: n for name, n in summary("run").items() if name.startswith("data/games_")}
    assert counts == {"other_size": 2, "illegal": 1, "edited": 1, "unreadable": 2, "empty": 1, "repeated": 1}
    assert visit("run/report.html").get_by_alt_text("boards-validation").count() == 1
    best = "--ckpt_path run/checkpoints/best.ckpt"
    assert zoo_command(f"predict {best} --input games/1.sgf --tta true").out.split(",")[-1].strip() in NAMES
    assert "19x19" in zoo_command.refuses(f"predict {best} --input games/odd0.sgf")
    policy = zoo.load("run/checkpoints/best.ckpt")
    assert policy.predict(["(;AB[aa:ss]AE[aa][cc][rs][ss]AW[rs])".replace("AB[aa:ss]", "AB[aa:ss];")]) == ["T1"]
    assert policy.predict(["(;AB[aa:ss];AE[aa][cc])"]) == ["pass"]


def test_eight_views_make_the_policy_symmetric():
    policy = zoo.AlphaGoPolicy(depth=2, width=0.1).average(tta=True)
    chances, mirrored = policy.probabilities([record(moves="C2 D7"), record(moves="R2 Q7")]).view(2, 19, 19)
    torch.testing.assert_close(chances.flip(1), mirrored)


def test_damaged_archives_and_wrong_models_are_refused(zoo_command):
    with tarfile.open("games.tgz", "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("empty.sgf"), io.BytesIO())
    Path("cut.zip").write_bytes(b"PK\3\4")
    fit = "fit --model AlphaGoPolicy --data GoGames --data.path"
    assert "no usable game" in zoo_command.refuses(f"{fit} games.tgz")
    assert "Cannot read" in zoo_command.refuses(f"{fit} cut.zip")
    assert "These models do: AlphaGoPolicy." in zoo_command.refuses("fit --model LeNet --data GoGames")
    assert "GoogLeNet, InceptionResNetV2" in zoo_command.refuses("fit --model AlphaGoPolicy --data Digits")
