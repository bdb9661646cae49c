# Makes the files and the databases that the docs' examples name. It uses only what the released docs show.
set -eu

# Three groups of people, with labels and features.
name() { case $1 in 0) echo ada ;; 1) echo bob ;; *) echo "p$1" ;; esac; }
for i in $(seq 0 59); do
	node=$(name "$i")
	echo "$node" >>nodes.txt
	printf '%s\t%s\n' "$node" "$(name $(((i + 3) % 60)))" "$node" "$(name $(((i + 6) % 60)))" >>edges.tsv
	printf '%s\ttopic%d\n' "$node" $((i % 3)) >>labels.tsv
	echo "$node $((i % 3)):1 7:0.5" >>features.svm
done
gelsumm -q import cora edges.tsv --labels labels.tsv
gelsumm -q export cora --what graph -o edges.csv
gelsumm -q export cora --what graph -o edges.parquet
gelsumm -q export cora -o network.graphml
gelsumm -q train cora --ratio 0.5
mkdir out
gelsumm -q summary cora >out/partition
gelsumm -q export cora --what summary --format tsv -o out/superedges

# A shop's events.
echo user,item,action,time >history.csv
echo user,item,event,at >events.csv
printf 'user\titem\ttime\n' >ratings.tsv
for i in $(seq 10 59); do
	for n in 0 1 2 3 4; do
		event="u$i,i$(((i + 3 * n) % 30)),bought,2024-01-2${n}T09:$i:00Z"
		echo "$event" | tee -a history.csv >>events.csv
		echo "$event" | cut -d, -f1,2,4 | tr , '\t' >>ratings.tsv
	done
done
printf 'id,title,price,in_stock\ndune,Dune,9.5,true\nubik,Ubik,25,false\n' >items.csv
echo '{"source": "ada", "target": "dune", "type": "viewed", "add": 1, "values": {"offset": 1}}' >events.jsonl
gelsumm -q import shop query/examples/service/events.jsonl --kinds user,item --directed --type-column action --time-column time
gelsumm -q import shop --nodes item=items.csv --properties all

# Both, beside a graph and a model to drop.
cp -r shop db
gelsumm -q import db edges.tsv --labels labels.tsv
printf 'item:dune 0:0.1 1:-0.4 2:0.9\nitem:ubik 0:0.3 1:-0.2 2:0.7\n' >embeddings.svm
gelsumm -q import db --features embeddings.svm
gelsumm -q import db edges.tsv --graph old
gelsumm -q train db --model deepwalk --walks 1
gelsumm -q train db --model netmf
