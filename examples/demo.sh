#!/usr/bin/env bash
# The main job on the shipped churn table, then the whole loop on simulated payments.
set -euo pipefail
command=$(realpath "${HOLDBACK:-$(command -v holdback)}")
customers=$(realpath "$(dirname "$0")/churn/mlc_churn.csv")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"
cp "$customers" customers.csv

say() { printf '\n=== %s\n' "$*"; }
holdback() {
  local word shown=
  for word; do [[ $word == *" "* ]] && shown+=" \"$word\"" || shown+=" $word"; done
  printf '\n$ holdback%s\n' "$shown" >&2
  "$command" "$@"
}
# Shows a result's opening sentences alone.
verdict() { sed -n '1,/^$/{/./p}'; }

say "Phone customers: who will leave, and why"
holdback split customers.csv --label churn --train train.csv --test test.csv --quiet
holdback train train.csv --label churn --learner forest -o churn.hbk | verdict
holdback predict churn.hbk test.csv | sed -n 1,4p
holdback evaluate test.csv --label churn --model churn.hbk --metrics precision,recall,auc
holdback explain churn.hbk test.csv -o reasons.csv

say "Payments: train a fraud model on the past, and plan how to explore"
holdback simulate payments --seed 1 --rows 100000 --drift 0 -o past.csv --quiet
holdback train past.csv --label fraud --id id --time time --ignore card,customer,ip,merchant \
  --learner boost -o live.hbk | verdict
holdback predict live.hbk past.csv --keep time,amount -o scored.csv --quiet
holdback plan scored.csv --score score --threshold 0.3 --time time --amount amount --by-count \
  --budget-loss 100/day -o policy.json | verdict

say "Decide new charges. Thieves change their ways, and blocks hide their outcomes"
holdback simulate payments --seed 2 --rows 200000 --days 360 --truth -o charges.csv --quiet
holdback decide live.hbk charges.csv --policy policy.json --log decisions.db -o decisions.csv \
  --unit card --time time --amount amount --hash customer,ip \
  --omit true_fraud,cause,disputed_at,retry | verdict

say "Disputes arrive weeks later, and only for charges that went through"
paste -d, decisions.csv charges.csv | awk -F, '
  NR == 1 { for (i = NF; i; i--) at[$i] = i; print "id,fraud,time"; next }
  $at["action"] == "allow" && $at["fraud"] { print $1 ",1," $at["disputed_at"] }' >disputes.csv
holdback outcomes decisions.db disputes.csv --label fraud --time time \
  --maturity 60d --unlabelled 0 --as-of 2025-03-01

say "How good is the live model? Naively, from the charges that went through"
holdback export decisions.db --where 'observed == 1' -o seen.csv --quiet
holdback evaluate seen.csv --label label --unlabelled 0 --score score --threshold 0.3 | grep catches
say "From the log, with its odds"
holdback evaluate decisions.db | grep catches
say "The truth, which only a simulation knows"
holdback evaluate charges.csv --label fraud --model live.hbk --threshold 0.3 | grep catches

say "Retrain on the log, and compare on the months after"
holdback train decisions.db --where "time < '2024-10-01'" --learner boost -o next.hbk | verdict
holdback evaluate decisions.db --where "time >= '2024-10-01'" --against next.hbk | verdict

say "Why was this charge declined?"
declined=$(awk -F, '$4 == "block" { id = $1 } END { print id }' decisions.csv)
holdback explain live.hbk decisions.db --where "id == '$declined'" --keep id
