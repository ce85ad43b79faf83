# Turns the measurements of tools/bench into its report: a line for each layout, kind of memory and
# collective, with a column for each size.

def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def geometric_mean: map(log) | add / length | exp;

def pad($width): tostring | (" " * ($width - length) // "") + .;
def decimals: (. * 100 | round) as $n | "\($n / 100 | floor).\($n % 100 + 100 | tostring | .[1:])";
def figure: if . >= 1000 then round else decimals end | pad(9);
def size: if . >= 1048576 then "\(. / 1048576 | round)M" elif . >= 1024 then "\(. / 1024 | round)K" else . end;

# The nearest of the sizes asked for, which a collective rounds to whole elements for each rank.
def column: pow(8; [.bytes, 8] | max | log / (8 | log) | round);

# For the measurements of one cell in one round: the time, or with two builds, new / base.
def value: (map(select(.side == "new").median_us) | median) as $new
    | map(select(.side == "base").median_us) | if length > 0 then $new / median else $new end;

# A slowdown must show in every round: noise rarely does.
def is_slower($margin): min > 1 + $margin / 2 and median > 1 + $margin;

def line($columns; $compares):
    [group_by(column)[] | {column: (.[0] | column), rounds: [group_by(.round)[] | value]}] as $cells
    | ([$cells[].rounds] | transpose | map(geometric_mean)) as $means
    | (.[0] | "\(.layout | pad(6)) \(.memory) \(.collective | pad(20))")
      + ([$columns[] as $one | first($cells[] | select(.column == $one).rounds | median | figure)
          // ("" | pad(9))] | add)
      + ($means | median | figure)
      + if $compares and (($means | is_slower(0.2)) or any($cells[].rounds; is_slower(1)))
        then "  SLOWER" else "" end;

(map(column) | unique) as $columns
| any(.side == "base") as $compares
| if $compares then "The new build's time divided by the base's. Above 1, the new build is slower."
  else "Microseconds for one call, on its slowest rank." end,
  "layout memory" + ("collective" | pad(21)) + ([($columns[] | size), "mean" | pad(9)] | add),
  (group_by([.layout, .memory, .collective])[] | line($columns; $compares))
