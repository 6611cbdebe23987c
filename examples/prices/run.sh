#!/bin/sh
# Forecasts tomorrow's price, and finds out whether that beats today's.
# Usage: run.sh [FILE LABEL TIME SERIES]
# Without a file, the prices are random walks, which nothing can forecast, and one stock is delisted.
set -eu
holdback=${HOLDBACK_COMMAND:-$(dirname "$0")/../../build/holdback}
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

data=${1:-$folder/prices.csv}
label=${2:-close} time=${3:-day} series=${4:-stock}
[ $# -gt 0 ] || awk 'BEGIN {
    srand(1)
    print "day,stock,open,close"
    for (day = 1; day <= 500; day++)
        for (stock = 1; stock <= (day <= 300 ? 4 : 3); stock++) {
            before = day == 1 ? 50 : price[stock]
            price[stock] = before * (1 + (rand() - rand()) * 0.04)
            printf "%d,%c,%.2f,%.2f\n", day, 64 + stock, before, price[stock]
        }
}' >"$data"

"$holdback" train "$data" --label "$label" --time "$time" --series "$series" --horizon 1 \
    -o "$folder/next.hbk"
echo
"$holdback" predict "$folder/next.hbk" "$data" --keep "$time,$series,$label" -o "$folder/forecasts.csv"
head -n 1 "$folder/forecasts.csv"
tail -n 3 "$folder/forecasts.csv"
