# Written by completions/generate, from the options' dataclasses.
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from twosample_cli.errors import ConvergenceError as ConvergenceError
from twosample_cli.errors import InputError as InputError
from twosample_cli.errors import TwosampleError as TwosampleError
from twosample_cli.library.result import Result as Result

def compare(
    x: Any,
    y: Any = None,
    *more: Any,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    exact: bool = False,
    scores: bool = False,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Say whether two or more samples differ, how much, and in which columns. Start here.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    exact: Keep the exact form on large files, or refuse.
    scores: Give each row a held-out score, in the result's `scores`.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def changepoint(
    series: Any,
    *,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    time: str | None = None,
    by: str | None = None,
    label: str | None = None,
    period: Sequence[float] | float = (),
    recent: int | None = None,
    window: int | None = None,
    statistic: Literal["soft-rank", "rank-energy"] | None = None,
    stride: int | None = None,
    epsilon: float | None = None,
    filter: Literal["matched", "none"] | None = None,
    threshold: float | None = None,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Find the rows at which a series changed, and what moved there.

    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Also confirm the changes against this many shuffles of the rows.
    time: The column that gives each row's time.
    by: Scan one series for each value here.
    label: Names the rows, as a commit does.
    period: A cycle's length (repeatable), or 0 for none; by default found.
    recent: Report changes in the last rows only.
    window: The fewest rows on each side of a change; 3 by default.
    statistic: Slide this statistic, as the rank paper does. The next four options imply soft-rank.
    stride: Rows between windows; a tenth of one by default.
    epsilon: Smoothing of the soft ranks; by default it follows the data's spread.
    filter: How the sliding statistic is smoothed; matched by default.
    threshold: Report every peak above this, with no promise about false alarms.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def monitor(
    reference: Any,
    current: Any,
    *more: Any,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    every: Literal["hour", "day", "week", "month"] | int | None = None,
    time: str | None = None,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Say which batches are unusual, beside how much the reference's own batches vary.

    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    every: Cut into batches by hour, day, week, month or a number of rows.
    time: The column of dates to cut by.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def l1_me(
    x: Any,
    y: Any = None,
    *,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    locations: int = 5,
    optimize: Literal["full", "grid"] = "full",
    norm: Literal["l1", "l2"] = "l1",
    whiten: bool = True,
    train_fraction: float = 0.5,
    calibration: Literal["auto", "asymptotic", "permutation"] = "auto",
    at: Any = None,
    bandwidth: float | None = None,
    scheduler: str | None = None,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Test at a few learned locations, and show where one sample is denser.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    locations: How many locations or frequencies.
    optimize: Learn locations and bandwidths, or only a bandwidth for random locations.
    norm: Norm of the differences.
    whiten: Divide the differences by their covariance.
    train_fraction: Share of the rows that is learned on.
    calibration: Source of the p-value; auto permutes unless the limit law is safe.
    at: Test all rows at the locations in this file.
    bandwidth: With --at: kernel width, in scaled units.
    scheduler: Read the rows on this Dask cluster.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def l1_scf(
    x: Any,
    y: Any = None,
    *,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    locations: int = 5,
    optimize: Literal["full", "grid"] = "full",
    norm: Literal["l1", "l2"] = "l1",
    whiten: bool = True,
    train_fraction: float = 0.5,
    calibration: Literal["auto", "asymptotic", "permutation"] = "auto",
    at: Any = None,
    bandwidth: float | None = None,
    scheduler: str | None = None,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Test at a few learned frequencies; suits fine or repeating structure.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    locations: How many locations or frequencies.
    optimize: Learn locations and bandwidths, or only a bandwidth for random locations.
    norm: Norm of the differences.
    whiten: Divide the differences by their covariance.
    train_fraction: Share of the rows that is learned on.
    calibration: Source of the p-value; auto permutes unless the limit law is safe.
    at: Test all rows at the locations in this file.
    bandwidth: With --at: kernel width, in scaled units.
    scheduler: Read the rows on this Dask cluster.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def rank_energy(
    x: Any,
    y: Any = None,
    *,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    exact: bool = False,
    kernel: Literal["energy", "gaussian", "laplace"] = "energy",
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Compare exact multivariate ranks: robust to outliers, with nothing to tune.

    Optimal transport gives each row its own point of the unit cube. Best with few columns.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    exact: Keep the exact form on large files, or refuse.
    kernel: How the ranks of the two samples are compared.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def soft_rank(
    x: Any,
    y: Any = None,
    *,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    exact: bool = False,
    kernel: Literal["energy", "gaussian", "laplace"] = "energy",
    epsilon: float | None = None,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Compare smoothed multivariate ranks: robust to outliers, and good with many columns.

    Entropic transport gives each row an average of points of the unit cube.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    exact: Keep the exact form on large files, or refuse.
    kernel: How the ranks of the two samples are compared.
    epsilon: Smoothing of the ranks, in squared distance; by default it follows the data's spread.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def projected(
    x: Any,
    y: Any = None,
    *,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    exact: bool = False,
    kernel: Literal["energy", "gaussian", "laplace"] = "energy",
    epsilon: float | None = None,
    dimensions: int | None = None,
    train_fraction: float = 0.5,
    ambient: bool = False,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """Learn the few directions in which the samples differ, and test along them.

    For many columns, when the difference in mean or spread lies in a few combinations of them.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    exact: Keep the exact form on large files, or refuse.
    kernel: How the ranks of the two samples are compared.
    epsilon: Smoothing of the ranks, in squared distance; by default it follows the data's spread.
    dimensions: Directions to learn; 1 to 3 by default, as the data show.
    train_fraction: Share of the rows to learn on.
    ambient: The paper's statistic: maximise on all rows, again in each permutation. Slow.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """

def mmd(
    x: Any,
    y: Any = None,
    *,
    by: str | None = None,
    group: Sequence[object] = (),
    unit: str | None = None,
    pair: str | None = None,
    time: str | None = None,
    independent: bool = False,
    alpha: float = 0.05,
    seed: int | np.random.Generator = 0,
    permutations: int | None = None,
    exact: bool = False,
    estimator: Literal["quadratic", "linear"] = "quadratic",
    bandwidth: float | None = None,
    columns: Sequence[str] | str = (),
    exclude: Sequence[str] | str = (),
    treat: Mapping[str, str] | Sequence[str] | str = (),
    scale: Literal["robust", "standard", "none"] = "robust",
    missing: Literal["include", "drop", "error"] = "include",
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    encoding: str = "utf-8",
    day_first: bool | None = None,
    na_values: Sequence[str | float] | str | float = (),
    sheet: Sequence[str | int] | str | int = (),
) -> Result:
    """The classic kernel test, as a baseline.

    by: Split one file into samples by this column.
    group: With --by: a value to compare; give it for each sample.
    unit: Rows that share a value move together.
    pair: Names a subject that is in each sample.
    time: Rows close in time move together.
    independent: Take the rows as independent draws.
    alpha: Chance of a false alarm that you accept.
    seed: Seed for every random choice.
    permutations: Permutations behind the p-value; 999 or more by default.
    exact: Keep the exact form on large files, or refuse.
    estimator: Use all pairs of rows, or each row in one pair only.
    bandwidth: Kernel width in scaled units; if unset, chosen on rows set aside.
    columns: Test only these columns (repeat, or list with commas).
    exclude: Leave these columns out.
    treat: Overrule a guess: KIND is number, category, time or id.
    scale: How columns are brought to a common scale.
    missing: Count missing cells as part of the data, drop their rows, or stop.
    delimiter: Field separator, such as ';' or 'tab'.
    decimal: Decimal mark: '.' or ','.
    header: Whether the first row holds the column names.
    skip_rows: Lines to skip above the table.
    encoding: Text encoding, such as cp1252 or utf-16.
    day_first: Whether 01/02/2024 is 1 February, if dates do not tell.
    na_values: More values that mean missing.
    sheet: A workbook's sheet, by name or number; repeat it for each file.
    """
