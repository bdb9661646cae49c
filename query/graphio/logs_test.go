package graphio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio/internal/question"
)

var timed = Options{TimeColumn: "at"}

// at makes a log of one edge at several times.
func at(times ...string) string { return "src;dst;at\na;b;" + strings.Join(times, "\na;b;") + "\n" }

// logCases are logs and what they give. "?flags: graph" is a refusal, the flags that it gives, and what those give.
var logCases = []fileCase{
	{name: "ratings", text: "userId,movieId,rating,timestamp\n1,1,0.5,1700000000\n2,1,4,1700000001\n",
		want: "?--kinds user,movie --time-column timestamp --weight rating --dislike-below 3: user:1-movie:1:0.5#dislike@1700000000 user:2-movie:1:4@1700000001"},
	{name: "ratings without a header", text: "1::2::5::1700000000\n2::1::1::1700000001\n",
		want: "?--kinds user,item --time-column 4 --weight 3 --dislike-below 3: user:1-item:2:5@1700000000 user:2-item:1#dislike@1700000001"},
	{name: "ratings out of ten", text: "User-ID;ISBN;Book-Rating\n7;03X;9\n8;03X;4\n",
		want: "?--kinds user,isbn --weight Book-Rating --dislike-below 6: user:7-isbn:03X:9 user:8-isbn:03X:4#dislike"},
	{name: "ratings out of twenty", text: "user,item,rating\nu,g,7\nv,g,18\n",
		want: "?--kinds user,item --weight rating --dislike-below 12: user:u-item:g:7#dislike user:v-item:g:18"},
	{name: "ratings up to 1", text: "user,item,rating\nu,g,0.25\nv,g,0.75\nv,h,1\n",
		want: "?--kinds user,item --weight rating --dislike-below 0.6: user:u-item:g:0.25#dislike user:v-item:g:0.75 user:v-item:h"},
	{name: "ratings in tenths", text: "user,game,user_rating\n" + strings.Repeat("u,g,2.3\nv,h,8.1\nv,g,7.7\nu,h,9\n", 5),
		want: "?--kinds user,game --weight user_rating --dislike-below 6: user:u-game:g:2.3#dislike user:u-game:h:9 user:v-game:g:7.7 user:v-game:h:8.1"},
	{name: "a rating's value", text: "user,item,rating_value\n" + strings.Repeat("u,g,1\nv,h,5\nv,g,4\nu,h,3\n", 5),
		want: "?--kinds user,item --weight rating_value --dislike-below 3: user:u-item:g#dislike user:u-item:h:3 user:v-item:g:4 user:v-item:h:5"},
	{name: "an item's mean rating", text: "user,item,mean_rating\n" + strings.Repeat("u,g,2.3\nv,h,8.1\nv,g,2.3\n", 7), want: "u-g v-g v-h"},
	{name: "-1 for no rating", text: "user,item,rating\nu,g,-1\nu,h,2\nv,g,9\n", want: "?--kinds user,item --weight none: user:u-item:g user:u-item:h user:v-item:g"},
	{name: "0 for no rating", text: "user,item,rating\n" + strings.Repeat("u,g,0\nu,h,0\nv,g,1\nv,h,5\n", 5),
		want: "?--kinds user,item --weight none: user:u-item:g user:u-item:h user:v-item:g user:v-item:h"},
	{name: "ratings of either sign", text: "user,item,rating\nu,g,-7\nv,g,9\n",
		want: "?--kinds user,item --weight rating --dislike-below 0: user:u-item:g:7#dislike user:v-item:g:9"},
	{name: "one kind", text: "buyer,seller\n1,2\n2,3\n", want: "1-2 2-3", options: Options{Kinds: []string{"none"}}},
	{name: "letters name one kind", text: "i,j\n1,2\n2,3\n", want: "1-2 2-3"},
	{name: "a late id on both sides", text: "user,item\n" + strings.Repeat("1,2\n", 1200) + "2,3\n", want: "?--kinds user,item: user:1-item:2 user:2-item:3"},
	{name: "several ids", text: "event_id,session_id,product_id,customer_id,hour,event_name,created\n1,5,70,30,9,view,1970-01-02\n2,5,71,30,9,buy,1970-01-03\n",
		want: "?--source customer_id --target product_id --kinds customer,product --type-column event_name --time-column created: " +
			"customer:30-product:70#view@86400 customer:30-product:71#buy@172800"},
	{name: "an order comes first", text: "order_id,customer_id,sku\n1,c1,pan\n1,c1,pot\n2,c1,pan\n3,c2,pan\n",
		want: "?--source customer_id --target sku --kinds customer,sku: customer:c1-sku:pan customer:c1-sku:pot customer:c2-sku:pan"},
	{name: "order lines in other words", text: "Beleg;Datum;Kunde;Artikel\n" + strings.Repeat("1;02.01.1970;30;70\n1;02.01.1970;30;71\n2;13.01.1970;31;70\n3;14.01.1970;30;72\n", 5),
		want: "?--source Kunde --target Artikel --time-column Datum: 30-70@86400 30-71@86400 30-72@1123200 31-70@1036800"},
	{name: "a flag is no type", text: "user,item,verified\n" + strings.Repeat("1,1,true\n1,1,false\n", 10), want: "?--kinds user,item: user:1-item:1"},
	{name: "a time that some rows lack", text: "user,item,paid_at,created_at\n1,1,1970-01-03,1970-01-02\n1,2,,1970-01-02\n",
		want: "?--kinds user,item --time-column created_at: user:1-item:1@86400 user:1-item:2@86400"},
	{name: "one end chosen", text: "session_id,user_id,item_id\ns,u,a\ns,u,b\n", options: Options{Source: "user_id"},
		want: "?--source user_id --target item_id --kinds user,item: user:u-item:a user:u-item:b"},
	{name: "everything at once", text: "InvoiceNo,StockCode,Quantity,InvoiceDate,CustomerID\n1,caf\xe9,2,1/2/1970 0:00,17.0\n1,pot,1,1/2/1970 0:00,17.0\n2,pot,1,1/13/1970 0:00,\nC3,pot,-1,1/2/1970 0:00,17.0\n",
		options: Options{Weight: "Quantity"},
		want: "?--source CustomerID --target StockCode --kinds customer,stockcode --time-column InvoiceDate --duplicates sum --skip-incomplete --integer-ids --encoding windows-1252: " +
			"customer:17-stockcode:café:2@86400 customer:17-stockcode:pot:-1@86400 customer:17-stockcode:pot@86400"},
	{name: "number, word, number", text: "1,cites,2\n3,quotes,4\n", want: "?--source 1 --target 3 --type-column 2: 1-2#cites 3-4#quotes"},
	{name: "nested keys", text: `{"type":"page","userId":"u"}` + "\n" + `{"type":"track","userId":"u","properties":{"product_id":"p"},"messageId":"m"}` + "\n",
		want: "?--source userId --target properties.product_id --kinds user,product --type-column type --skip-incomplete: user:u-product:p#track"},
	{name: "a late nested key", text: strings.Repeat(`{"u":"a"}`+"\n", 1100) + `{"u":"a","p":{"q":{"sku":7}}}`, want: "a-7",
		options: Options{Source: "u", Target: "p.q.sku", SkipIncomplete: true}},
	{name: "typed names", text: "user_id:token\titem_id:token\ttimestamp:float\n1\t5\t1700000000\n", want: "1-5@1700000000", options: Options{TimeColumn: "timestamp"}},

	{name: "a null id", text: "a,b\nc,\\N\n", want: "?--skip-incomplete: a-b"},
	{name: "NA once may be a name", text: "ZA,NA\n", want: "ZA-NA"},
	{name: "NA twice", text: "a,b\nc,NA\nd,NA\n", want: "?--skip-incomplete: a-b"},
	{name: "a null type and time", text: "src,dst,type,at\na,b,NULL,\\N\n", want: "a-b", options: Options{TypeColumn: "type", TimeColumn: "at"}},
	{name: "floats for ids", text: "source,target,weight\n1,2.0,1\n2,3.0,1\n", want: "?--integer-ids: 1-2 2-3"},
	{name: "versions for ids", text: "1.0,1.1\n1.1,2.0\n", want: "1.0-1.1 1.1-2.0"},
	{name: "joined files", text: "\"user\",\"item\"\nann,pan\n\ufeff\"User\",\"Item\"\nbo,pot\n", want: "ann-pan bo-pot"},
	{name: "joined in another order", text: "user,item\nann,pan\nitem,user\npot,bo\n", want: "!line 3…another order"},
	{name: "orders with a hash", text: "from,to,note\n1,pan,\n#2,pot,\n", want: "?--comments none: #2-pot 1-pan"},
	{name: "weights as displayed", text: "src;dst;weight\na;b;1\u00a0250,5 €\n", want: "a-b:1250.5"},
	{name: "a chosen weight is not given up", text: "src,dst,n\na,b,1 2\n", want: "!line 2…correct it", options: Options{Weight: "n"}},
	{name: "UTF-16 without its mark", text: "a\x00,\x00\xe9\x00\n\x00", want: "a-é", options: Options{Encoding: "utf-16le"}},
	{name: "scores in stars", text: "ProductId,UserId,Score\np,u,1\nq,u,4\nr,u,5\n",
		want: "?--source UserId --target ProductId --kinds user,product --weight Score --dislike-below 3: user:u-product:p#dislike user:u-product:q:4 user:u-product:r:5"},
	{name: "thousands in doubt", text: "src;dst;weight\na;b;1.400\n", want: "?--decimal comma: a-b:1400"},

	{name: "day first", text: at("01.02.1970 07:01", "29.01.1970"), want: "a-b@2419200 a-b@2703660", options: timed},
	{name: "month first, shown late", text: at(append(slices.Repeat([]string{"1/2/70"}, 20000), "1/13/70 12:00 AM")...), want: "a-b@1036800 a-b@86400", options: timed},
	{name: "either first", text: at("02/01/1970"), want: "?--time-format dmy: a-b@86400", options: timed},
	{name: "both first", text: at("13/01/1970", "01/13/1970"), want: "!line 3…order dmy", options: timed},
	{name: "years", text: at("1971", "1972.0"), want: "a-b@31536000 a-b@63072000", options: timed},
	{name: "whole hours", text: at("1970-01-02 01"), want: "a-b@90000", options: timed},
	{name: "minutes in digits", text: at("197001020001"), want: "a-b@86460", options: timed},
	{name: "Excel's days", text: at("25570,5"), want: "?--time-format excel: a-b@129600", options: timed},
	{name: "Excel's days among dates", text: at("1970-01-02", "1970-01-02", "25571"), want: "?--time-format excel: a-b@172800 a-b@86400", options: timed},
	{name: "six digits", text: at("700102"), want: "?--time-format 060102: a-b@86400", options: timed},
	{name: "a layout", text: at("002/1970"), want: "a-b@86400", options: Options{TimeColumn: "at", TimeFormat: "002/2006"}},
	{name: "a named zone", text: at("1970 EST"), want: "!names its zone", options: Options{TimeColumn: "at", TimeFormat: "2006 MST"}},
	{name: "no layout", want: "!Go layout", options: Options{TimeFormat: "%Y-%m-%d"}},
	{name: "no such encoding", want: "!windows-1252", options: Options{Encoding: "morse"}},

	{name: "KONECT's directions", text: "% asym unweighted\n1 2\n", want: "1>2"},
	{name: "Gephi's directions", text: "Source,Target,Type\na,b,Directed\n", want: "a>b"},
	{name: "some directions", text: "Source,Target,Type\na,b,Directed\nb,c,Undirected\n", want: "?--undirected: a-b b-c"},
	{name: "a symmetric matrix", text: coordinate + "2 2 2\n1 2 3\n2 1 3\n", want: "1-2:3 2-1:3"},
	{name: "short names", text: `<a> <p> <b> .` + "\n" + `<a> <n> "<5>" .` + "\n", want: "a.n=string(<5>) a>b#p"},
	{name: "joined strings", text: `graph { "x" + "y" + "z" -- "a+" /* "b" + "c" */ }`, want: "xyz-a+"},
	{name: "GEXF over time", want: "a-b:9@86400", text: `<gexf><graph timezone="+09:00"><attributes class="edge"><attribute id="weight" title="Weight" type="float"/></attributes>` +
		`<edges><edge source="a" target="b"><attvalues><attvalue for="weight" value="9" start="1970-01-02"/><attvalue for="weight" value="2" start="1970-01-01"/></attvalues>` +
		`<spells><spell start="1970-01-02T09:00:00"/><spell start="1970-01-01"/></spells></edge></edges></graph></gexf>`},
}

var allProperties = Options{Properties: []string{"all"}}

var catalogueCases = []fileCase{
	{name: "several labels", text: "id,label\n1,Comedy|Drama\n", want: "?--label-separator '|': 1+Comedy 1+Drama"},
	{name: "a comma in a label", text: "id\tlabel\n1\tHome, garden\n2\tToys\n", want: "1+Home, garden 2+Toys"},
	{name: "null labels", text: "id,label\n1,NULL\n2,x\n", want: "2+x"},
	{name: "NA among codes", text: "id,label\n1,NA\n2,EU\n", want: "1+NA 2+EU"},
	{name: "Neo4j's spaces", text: "id:ID(Book),:LABEL\n1,Old;Rare\n", want: "Book:1+Old Book:1+Rare"},
	{name: "thousands by another column", text: "id;price;stock\na;1.250,75;1.400\n", want: "a.price=float64(1250.75) a.stock=float64(1400)", options: allProperties},
	{name: "a dash among prices", text: "id,price\na,3.5\nb,—\n", want: "?--properties price:float: a.price=float64(3.5)", options: Options{Properties: []string{"price"}}},
	{name: "currency", text: "id;price\na;1 250,75 €\n", want: "?--properties price:float: a.price=float64(1250.75)", options: allProperties},
	{name: "a word among sizes", text: "id,size\na,38\nb,40\nc,XL\n", want: "?--properties size:text: a.size=string(38) b.size=string(40) c.size=string(XL)", options: allProperties},
	{name: "a null title", text: "id,title\na,Up\nb,NULL\n", want: "a.title=string(Up)", options: allProperties},
	{name: "no header", text: "1|Quiet Harbour|1995\n2|Up|2009\n", options: Options{Properties: []string{"title"}},
		want: "?--node-columns id,title: 1.title=string(Quiet Harbour) 2.title=string(Up)"},
	{name: "double colons", text: "1::Up (2009)::Fun|Sad\n", want: "1+Fun 1+Sad", options: Options{NodeColumns: []string{"id", "title", "label"}, LabelSeparator: "|"}},
	{name: "codes before a name", text: "sku,name\nA1,Pan\n", want: "A1.name=string(Pan)", options: allProperties},
	{name: "a title before the ids", text: "title,product_id\nPan,7\nPot,9\n", want: "?--id-column product_id: 7.title=string(Pan) 9.title=string(Pot)", options: allProperties},
	{name: "a name before codes", text: "name,sku\nPan,A-1\nPot,A-2\n", want: "?--id-column sku: A-1.name=string(Pan) A-2.name=string(Pot)", options: allProperties},
	{name: "a group before the ids", text: "shelf_id,product_id\n1,7\n1,9\n", want: "?--id-column product_id: 7.shelf_id=int64(1) 9.shelf_id=int64(1)", options: allProperties},
	{name: "a group before names", text: "brand,title\nx,Pan\nx,Pot\n", want: "?--id-column title: Pan.brand=string(x) Pot.brand=string(x)", options: allProperties},
	{name: "ids among JSON keys", text: `{"sku":"A1","brand":"x"}` + "\n" + `{"sku":"A2","brand":"y"}`, options: allProperties,
		want: "A1.brand=string(x) A2.brand=string(y)"},
	{name: "the first JSON key", text: `{"sku":7,"price":2.5}` + "\n" + `{"sku":9,"price":3.5}`, want: "7[2.5] 9[3.5]"},
	{name: "sorted JSON keys", text: `{"price":2.5,"product_id":7}` + "\n" + `{"price":3.5,"product_id":9}`, want: "7[2.5] 9[3.5]"},
	{name: "numbers before a name", text: "sku,name\n4711,Pan\n1234,Pot\n", want: "?--id-column sku: 1234.name=string(Pot) 4711.name=string(Pan)", options: allProperties},
	{name: "ages before a name", text: "age,name\n31,Ann\n45,Bo\n", want: "Ann[31] Bo[45]"},
	{name: "numbers before codes", text: "sku,mpn\n7,M1\n9,M2\n", want: "7.mpn=string(M1) 9.mpn=string(M2)", options: allProperties},
	{name: "addresses before codes", text: "email,postcode\na@x,N1\nb@x,N2\n", want: "a@x.postcode=string(N1) b@x.postcode=string(N2)", options: allProperties},
	{name: "users before numbers", text: "username,phone_number\nann,55\nbo,56\n", want: "ann.phone_number=int64(55) bo.phone_number=int64(56)", options: allProperties},
	{name: "a group that seldom repeats", text: "shelf_id,product_id\n1,7\n1,8\n2,9\n", options: allProperties,
		want: "?--id-column product_id: 7.shelf_id=int64(1) 8.shelf_id=int64(1) 9.shelf_id=int64(2)"},
	{name: "a note per label", text: "film,label,note\n1,x,good\n1,y,fine\n", want: "1+x 1+y"},
	{name: "codes chosen as a property", text: "name,sku\nPan,A1\nPot,A2\n", want: "Pan.sku=string(A1) Pot.sku=string(A2)", options: Options{Properties: []string{"sku"}}},
	{name: "a row per label", text: "film_id,label\n1,c1\n1,c2\n", want: "1+c1 1+c2"},
	{name: "Excel's days as a property", text: "id,at:time\na,45316\n", want: "?--time-format excel: a.at=time.Time(2024-01-25 00:00:00 +0000 UTC)", options: allProperties},
	{name: "either first in a property", text: "id,at:time\na,02/01/2024\n", want: "?--time-format dmy: a.at=time.Time(2024-01-02 00:00:00 +0000 UTC)", options: allProperties},
	{name: "six digits in a property", text: "id,at:time\na,240131\n", want: "?--time-format 060102: a.at=time.Time(2024-01-31 00:00:00 +0000 UTC)", options: allProperties},
	{name: "old years", text: "id,at:time\na,1851\nb,1999.0\nc,2001\n", options: allProperties,
		want: "a.at=time.Time(1851-01-01 00:00:00 +0000 UTC) b.at=time.Time(1999-01-01 00:00:00 +0000 UTC) c.at=time.Time(2001-01-01 00:00:00 +0000 UTC)"},
	{name: "a Unix time that spells a date", text: "id,at:time\na,1901010101\nb,1901010199\n", options: allProperties,
		want: "a.at=time.Time(2030-03-29 10:21:41 +0000 UTC) b.at=time.Time(2030-03-29 10:23:19 +0000 UTC)"},
	{name: "an open end", text: "id,at:time\na,99991231\nb,20240101\n", options: allProperties,
		want: "a.at=time.Time(9999-12-31 00:00:00 +0000 UTC) b.at=time.Time(2024-01-01 00:00:00 +0000 UTC)"},
	{name: "0 among years", text: "id,at:time\na,1999\nb,0\n", options: allProperties, want: `!line 3…"0" is not`},
	{name: "years among dates", text: "id,at:time\na,1999\nb,2001-02-03\nc,0000-00-00\n", options: allProperties,
		want: "a.at=time.Time(1999-01-01 00:00:00 +0000 UTC) b.at=time.Time(2001-02-03 00:00:00 +0000 UTC)"},
	{name: "no header over words", text: "A1|Pan\nB2|Pot\n", options: allProperties, want: "?--node-columns id,column2: A1.column2=string(Pan) B2.column2=string(Pot)"},
	{name: "a total", text: "id,n\na,1\nTotal,1\n", want: "?--verbatim: Total[1] a[1]"},
}

// summing is a transcript that takes negative weights if it is told to.
type summing struct {
	transcript
	sums bool
}

func (s summing) SumsDuplicates() bool { return s.sums }

var kindItem = regexp.MustCompile(`^(\w+):[^/]*/\w+$`)

// transcribe spells what a reader gives, but for the nodes' kinds.
func transcribe(t *testing.T, read reader, r io.Reader, o Options, sums bool) (string, error) {
	sink := summing{transcript{items: map[string]bool{}}, sums}
	_, err := read(t.Context(), r, sink, o)
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(sink.items)), kindItem.MatchString), " "), err
}

// checkAnswers runs each case, and every set of flags that a refusal lists.
func checkAnswers(t *testing.T, read reader, cases []fileCase) {
	for _, c := range cases {
		got, err := transcribe(t, read, strings.NewReader(c.text), c.options, false)
		if q, asked := errors.AsType[*question.Question](err); asked && strings.HasPrefix(c.want, "?") {
			for _, s := range slices.Backward(q.Suggestions) {
				options, sums := parseFlags(t, c.options, s.Flags)
				answer, second := transcribe(t, read, strings.NewReader(c.text), options, sums)
				if second != nil {
					t.Errorf("%s: with %s: %v", c.name, s.Flags, second)
				}
				got = answer
			}
			fault, _ := errors.AsType[*Error](err)
			got, err = fmt.Sprintf("?%s: %s", fault.Flags, got), nil
		}
		c.compare(t, got, err)
	}
}

func TestLogs(t *testing.T)       { t.Parallel(); checkAnswers(t, ReadEdges, logCases) }
func TestCatalogues(t *testing.T) { t.Parallel(); checkAnswers(t, ReadNodes, catalogueCases) }

func TestOrderLinesAreNotJoinedToTheirCustomers(t *testing.T) {
	t.Parallel()
	lines, readings := "Beleg;Kunde;Artikel\n", "Sensor;Gateway;Bytes\n"
	for i := range 60 {
		lines += fmt.Sprintf("%d;%d;%d\n", 5000+i/3, 100+i/3%9, 70000+i*7%23)
		readings += fmt.Sprintf("%d;%d;%d\n", 5000+i%20, 100+i%20%9, 70000+i*7%23)
	}
	_, err := transcribe(t, ReadEdges, strings.NewReader(lines), Options{}, false)
	if text := fmt.Sprint(err); !strings.Contains(text, "--source Beleg --target Artikel") || !strings.Contains(text, "--source Kunde --target Artikel") {
		t.Errorf("order lines: got %v", err)
	}
	if _, err := transcribe(t, ReadEdges, strings.NewReader(readings), Options{}, false); err != nil {
		t.Errorf("repeated edges: got %v", err)
	}
}

func TestUnmarkedNumbersMayBeIDs(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"category,sku\n" + countedRows("x,%d\n"):              "--id-column sku",
		"title,sku\n" + countedRows("Pan %[1]d,1%03[1]d\n"):   "--id-column sku",
		"name,salary\n" + countedRows("Ann %[1]d,1%03[1]d\n"): "",
		"town,people\n" + countedRows("Oak %[1]d,%[1]d00\n"):  "",
	} {
		_, err := transcribe(t, ReadNodes, strings.NewReader(text), Options{}, false)
		if fault, _ := errors.AsType[*Error](err); (err == nil) != (want == "") || fault != nil && fault.Flags != want {
			t.Errorf("%.20q: got %v; want the flags %q", text, err, want)
		}
	}
}

func TestLabelsAreNotTakenForIDs(t *testing.T) {
	t.Parallel()
	checkAnswers(t, ReadLabels, []fileCase{
		{name: "labels first", text: "label,user\nx,7\ny,9\n", want: "7+x 9+y"},
		{name: "chosen labels first", text: "genre,sku\nx,7\nx,9\n", want: "7+x 9+x", options: Options{Label: "genre"}},
		{name: "labels for categories", text: "category,aisle\npans,x\npots,x\n", want: "pans+x pots+x"},
		{name: "JSON keys as written", text: `{"sku":7,"genre":"x"}` + "\n" + `{"sku":9,"genre":"y"}`, want: "7+x 9+y"},
		{name: "sorted JSON keys", text: `{"genre":"x","movie_id":7}` + "\n" + `{"genre":"y","movie_id":9}`, want: "7+x 9+y"},
	})
}

func TestAPipeGetsAllItsFlags(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"user,item,rating\n1,1,5\n,2,1\n" + strings.Repeat("1000000,2000000,3\n", 80_000): "--kinds user,item --weight rating --dislike-below 3 --skip-incomplete",
		coordinate + "2 2 1\n1 2 3\n": "--directed",
	} {
		_, err := transcribe(t, ReadEdges, pipe(text), Options{}, false)
		if fault, _ := errors.AsType[*Error](err); fault == nil || fault.Flags != want {
			t.Errorf("got %v; want the flags %s", err, want)
		}
	}
}

func TestARefusalBlamesItsLine(t *testing.T) {
	t.Parallel()
	checkTranscripts(t, ReadEdges, []fileCase{
		{name: "an id on both sides", text: "user,item\n1,5\n\n2,6\n5,7\n", want: `!line 5…"5"`},
		{name: "a time of no use", text: "1 2 1100000000\n2 3 1100000060\n", want: "!line 1…of no use:  --weight none\n"},
		{name: "an odd cell", text: "src;dst\n" + countedRows("u;4400%d\n") + "u;440 13\n", want: `!line 42…"440 13"`},
	})
}

// textFiles are files whose paths are their contents.
func textFiles(f Files) Files {
	f.Open = func(text string, read func(io.Reader) error) error { return read(strings.NewReader(text)) }
	f.Report = func(Report) {}
	return f
}

func TestFlagsForOneFileAreNotGivenToAll(t *testing.T) {
	t.Parallel()
	const titled = "title,sku,price\nPan,A1,3\nPot,A2,4\n"
	for _, c := range []struct {
		files Files
		want  string
	}{
		{Files{Nodes: []string{titled}, Edges: []string{"a,A1\n"}}, "--id-column sku"},
		{Files{Nodes: []string{"id,at:time\na,45316\n"}, Edges: []string{"a,b\n"}, Options: allProperties}, ""},
		{Files{Labels: []string{"title,sku,label\nPan,A1,x\nPot,A2,y\n"}}, "--id-column sku"},
		{Files{Features: []string{"title,product_id,price\nPan,7,3\nPot,9,4\n"}}, "--id-column product_id"},
		{Files{Nodes: []string{titled, "id,age\na,3\n"}}, ""},
	} {
		err := textFiles(c.files).Load(t.Context(), new(query.Loader))
		if fault, _ := errors.AsType[*Error](err); fault == nil || fault.Flags != c.want || c.want == "" && !strings.Contains(err.Error(), "on its own") {
			t.Errorf("got %v; want the flags %q", err, c.want)
		}
	}
}

func TestFilesKeepTheirNodesApart(t *testing.T) {
	t.Parallel()
	var loader query.Loader
	err := textFiles(Files{Edges: []string{"_:b <x:p> <x:a> .\n", "_:b <x:p> <x:z> .\n"}}).Load(t.Context(), &loader)
	if nodes := maps.Collect(loader.Nodes()); err != nil || len(nodes) != 4 {
		t.Errorf("blank nodes: got %v, %v", nodes, err)
	}
	err = textFiles(Files{Nodes: []string{"id:ID(P),name\n1,Ann\n"}, Edges: []string{"1,2\n"}}).Load(t.Context(), new(query.Loader))
	if err == nil || !strings.Contains(err.Error(), "--kinds none") {
		t.Errorf("a space that the edges lack: got %v", err)
	}
}

// TestRepeatsMeetStoredEdges imports each log twice over: into a small graph, which is rewritten, and into a large one.
func TestRepeatsMeetStoredEdges(t *testing.T) {
	t.Parallel()
	ratings := Options{Weight: "weight", TimeColumn: "time", DislikeBelow: new(3.0)}
	for _, c := range []struct {
		name, first, second, want string
		options                   Options
		sum                       bool
	}{
		{"the latest weight", "a,b,5,1\na,b,2,3\na,b,4,2\na,c,1,5\na,d,7,\n", "a,b,9,2\na,c,0.5,6\na,d,3,9\n", "b:2@3 c:0.5@6 d:7@9", Options{TimeColumn: "time"}, false},
		{"the latest rating", "a,b,5,1\na,b,1,2\na,c,1,1\na,c,4,2\na,d,4,5\n", "a,b,4,3\na,c,2,3\na,d,1,4\na,new,1,1\n", "b:4@3 c:2dislike@3 d:4@5 new:1dislike@1", ratings, false},
		{"returns", "a,b,3,1\na,b,-1,2\na,c,0.1,1\na,c,0.2,1\na,c,-0.3,1\na,d,1,1\n", "a,b,-1,3\na,d,-2,3\na,new,-1,3\n", "b:1@1", Options{TimeColumn: "time"}, true},
		{"returns without times", "a,b,3,\na,d,1,\n", "a,b,-1,\na,d,-1,\n", "b:2", Options{}, true},
	} {
		for _, others := range []string{"", countedRows("x,y%d,4,\n") + countedRows("z,y%d,4,\n")} {
			db, err := query.Open("", &query.Options{InMemory: true})
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			for _, rows := range []string{c.first + others, c.second} {
				files := textFiles(Files{Edges: []string{"src,dst,weight,time\n" + rows}, Options: c.options})
				if _, err := files.Import(t.Context(), db, &query.ImportOptions{SumDuplicates: c.sum}); err != nil {
					t.Fatal(c.name, err)
				}
			}
			var got []string
			err = db.View(t.Context(), func(s *query.Snapshot) error {
				for e := range s.EdgesOf("a", query.Out) {
					got = append(got, fmt.Sprintf("%s:%v%s", e.Target, e.Weight, e.Type))
					if !e.Time.IsZero() {
						got[len(got)-1] += fmt.Sprint("@", e.Time.Unix())
					}
				}
				return nil
			})
			slices.Sort(got)
			if err := cmp.Or(err, db.Check(t.Context())); err != nil || strings.Join(got, " ") != c.want {
				t.Errorf("%s, beside %d bytes: got %q, %v; want %s", c.name, len(others), got, err, c.want)
			}
		}
	}
}

func FuzzFlags(f *testing.F) {
	f.Add("it's a |")
	f.Fuzz(func(t *testing.T, name string) {
		if words := question.Split("--source " + question.Quote(name)); !slices.Equal(words, []string{"--source", name}) {
			t.Errorf("%q came back as %q", name, words)
		}
	})
}
