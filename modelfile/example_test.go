package modelfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"

	"github.com/occam/occam"
	"github.com/occam/occam/modelfile"
)

// A coin is a model of one's own: its chance of heads.
type coin float64

func (c coin) Kind() string                 { return "coin" }
func (c coin) MarshalJSON() ([]byte, error) { return json.Marshal(float64(c)) }
func (c coin) Result(float64) occam.Result {
	return occam.Result{Answer: fmt.Sprintf("The chance of heads is %v.", c)}
}

func decodeCoin(data []byte) (occam.Model, error) {
	var c coin
	err := json.Unmarshal(data, &c)
	return c, err
}

func Example() {
	var file bytes.Buffer
	if err := modelfile.Write(&file, coin(0.7)); err != nil {
		log.Fatal(err)
	}
	saved := file.Bytes()

	decoders := modelfile.Decoders{"coin": decodeCoin}
	model, err := decoders.Read(bytes.NewReader(saved))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Result(0).Answer)

	_, err = decoders.Read(bytes.NewReader(saved[:len(saved)/2]))
	fmt.Println(err)
	// Output:
	// The chance of heads is 0.7.
	// the model file is truncated; copy or save it again
}
