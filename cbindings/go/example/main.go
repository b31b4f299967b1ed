// Prices flats from a table with text and gaps, then scores one flat with a reloaded model.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"time"

	"gboost"
)

// flats makes up a market in which the price is the area times the district's rate.
func flats(count int) (*gboost.Data, error) {
	names, rates := []string{"centre", "harbour", "suburb"}, []float64{6, 4, 2}
	random := rand.New(rand.NewPCG(1, 2))
	area, district, price := make([]float64, count), make([]string, count), make([]float64, count)
	for i := range count {
		which := random.IntN(len(names))
		area[i], district[i] = 30+90*random.Float64(), names[which]
		price[i] = area[i]*rates[which] + 5*random.NormFloat64()
		if i%50 == 0 {
			area[i] = math.NaN()
		}
	}
	data, err := gboost.Table(gboost.Numbers("area", area), gboost.Strings("district", district))
	if err != nil {
		return nil, err
	}
	return data, data.Set(gboost.Label, price)
}

func run(ctx context.Context) error {
	data, err := flats(1000)
	if err != nil {
		return err
	}
	defer data.Close()
	model, err := gboost.New("n_estimators=200")
	if err != nil {
		return err
	}
	defer model.Close()

	results, err := model.Search(ctx, data, "max_depth=[1, 3]", &gboost.SearchOptions{Refit: true})
	if err != nil {
		return err
	}
	defer results.Best.Close()
	fmt.Println(results.Table)

	var saved bytes.Buffer
	if _, err := results.Best.WriteTo(&saved); err != nil {
		return err
	}
	loaded, err := gboost.Read(&saved)
	if err != nil {
		return err
	}
	defer loaded.Close()

	harbour, err := loaded.LevelCode(1, "harbour")
	if err != nil {
		return err
	}
	var price [1]float64
	if err := loaded.PredictRow([]float64{75, harbour}, gboost.Value, price[:]); err != nil {
		return err
	}
	fmt.Printf("75 square metres by the harbour: %.0f\n", price[0])
	if math.Abs(price[0]-75*4) > 20 {
		return fmt.Errorf("the price should be near %d", 75*4)
	}
	return nil
}

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	err := run(ctx)
	cancel()
	if err != nil {
		log.Fatal(err)
	}
}
