# Each example knows the truth that it simulates, and prints how far it is from it.
set(inputs ${CMAKE_CURRENT_BINARY_DIR}/inputs)
set(skip " +[^ ]+")

add_example_test(digits digits ARGS --rounds 100000 EXPECT digits.png directions.png
  "^1797 handwritten" "span is off by #|0|0.3"
  "BanditPca${skip} +#|1000|3500" "PhaseRetrieval +#|0.5|1")

add_example_test(own_learner own_learner EXPECT own_learner.png
  "BanditPca[^\n]*mode #|0.995|1" "HillClimber[^\n]*mode #|0.9|1" "BanditPca +regret +#|1|500")

add_example_test(phase_retrieval phase_retrieval ARGS --side 12 EXPECT phase_retrieval.png
  "\n +4 +#|0|0.15" "\n +4${skip}${skip}${skip} +#|0.3|1.2" "Stopped, at an estimated error of #|0|0.04")
# Without noise the fit is exact, and the spectral estimate alone is far from it.
string(REPEAT "0;0;9,5;1;0;3\n2;7;0;0;4;1\n5;0;1;8;0;0\n" 3 pixels)
file(WRITE ${inputs}/image.csv "${pixels}")
add_example_test(phase_retrieval_csv phase_retrieval ARGS ${inputs}/image.csv --noise 0
  --tolerance 0 --per-pixel 16 EXPECT "of 54 pixels" "\n +16 +#|0|1e-5" "\n +16${skip}${skip} +#|0.2|0.6"
  "\n +16${skip}${skip}${skip} +#|0|1e-5")

add_example_test(tomography tomography ARGS --qubits 2 --states 9 EXPECT tomography.png
  "on 9 of 9 states" "Medians: # shots|7000|13000" "true infidelity #|0.0002|0.003"
  "likelihood +infidelity #|0.0002|0.003" "BanditPca[^\n]*no +#|10|1000"
  "weight #[^\n]*true 0.700|0.67|0.73" "true 0.300., infidelity #|0|0.01")

add_example_test(ground_state ground_state EXPECT ground_state.png "Stopped after #|3000|15000"
  "in truth #|0|0.004" "ground energy #|-7.34|-7.25" "first gap +#|0.42|0.54" "fidelity #|0.99|1")

add_example_test(focusing focusing EXPECT focusing.png "BlindBeamformer +#|730|830"
  "BlindBeamformer${skip} +#|7000|14000" "summed${skip} +#|15000|24576" "last pass +#|400|550")
add_example_test(focusing_mirrors focusing ARGS --mirrors --elements 300 --counts 100 EXPECT
  "BlindBeamformer${skip} +#|250|900")

add_example_test(microscope microscope EXPECT microscope.png "uncorrected +#|0|0.4"
  "without a grid +#|0|0.4" "with the grid +#|0.8|1")

add_example_test(beamforming beamforming EXPECT beamforming.png "Locked at round #|100|400"
  "in truth #|0.7|1" "learned beam +#|0.95|1" "played +#|0.9|1" "old calibration +#|0|0.4")
add_example_test(beamforming_stops beamforming ARGS --cold --stop --idle --bits 3 EXPECT
  "Locked at round #|100|1200" "in truth #|0.7|1" "old calibration +#|0.7|0.95")
add_example_test(beamforming_on_noise beamforming ARGS --noise 100 EXPECT "Never locked"
  "do not respond")
# A learner that started afresh at round 20,000 would not be on target 100 rounds later.
add_example_test(beamforming_resumes beamforming
  ARGS --checkpoint state --rounds 20000 THEN --checkpoint state --rounds 100 --cold
  EXPECT "Resumed at round 20000.*learned beam +#|0.85|1")
add_example_test(beamforming_wrong_checkpoint beamforming FAILS
  ARGS --checkpoint state --rounds 100 THEN --checkpoint state --elements 8
  EXPECT "cannot resume from state")
# Two channels at right angles: the first one's beam gets nothing of the second.
file(WRITE ${inputs}/channel.csv
  "a_re,a_im,b_re,b_im,c_re,c_im,d_re,d_im\n1,0,0,1,-1,0,0,-1\n1,0,0,-1,-1,0,0,1\n")
add_example_test(beamforming_csv beamforming ARGS ${inputs}/channel.csv --hold 25000 EXPECT
  "learned beam${skip} +#|0.97|1" "old calibration${skip} +#|0|0.2")

# By the simulated market's covariance, the least deviation is 0.311.
add_example_test(portfolio portfolio EXPECT portfolio.png "least variance +#|0.30|0.33"
  "least variance${skip}${skip} +#|0.30|0.32" "equal weights +#|0.68|0.73" "\n1${skip} +#|0.05|0.1")
# Moves of 10% and 20% that always oppose each other cancel at weights of 2/3 and 1/3.
set(prices "2020-01-01,100,120\n2020-01-02,110,96\n2020-01-03,99,115.2\n")
string(REPEAT "0.1,-0.2\n-0.1,0.2\n" 200 returns)
file(WRITE ${inputs}/prices.csv "date,calm,wild\n${prices}")
file(WRITE ${inputs}/returns.csv "calm,wild\n${returns}")
add_example_test(portfolio_csv portfolio ARGS ${inputs}/returns.csv --values returns
  EXPECT " #%  calm|66|67.3")
add_example_test(portfolio_prices portfolio ARGS ${inputs}/prices.csv --values prices
  EXPECT "2 assets, 2 days" "equal weights +#|4.999|5.001" "note:[^\n]*date")
# The same prices. Read from the top down, equal weights would seem to gain.
file(WRITE ${inputs}/newest.csv
  "date,calm,wild\n01/02/2020,99,115.2\n31/01/2020,110,96\n30/01/2020,100,120\n")
add_example_test(portfolio_newest_first portfolio ARGS ${inputs}/newest.csv --values prices
  EXPECT "equal weights${skip} +#|-0.001|0.001" "bottom up")
# A spreadsheet's day numbers, or none, show no order.
file(WRITE ${inputs}/serial.csv "date,calm,wild\n43862,99,115.2\n43861,110,96\n43860,100,120\n")
set(serial ${inputs}/serial.csv --values prices --ignore date)
add_example_test(portfolio_no_order portfolio FAILS ARGS ${serial} EXPECT "43862 to 43860.*--order")
add_example_test(portfolio_order portfolio ARGS ${serial} --order newest-first
  EXPECT "equal weights${skip} +#|-0.001|0.001")
add_example_test(portfolio_wrong_order portfolio FAILS
  ARGS ${inputs}/newest.csv --values prices --order oldest-first EXPECT "run against --order")
file(WRITE ${inputs}/stacked.csv
  "date,share,price\n2020-01-01,a,100\n2020-01-01,b,120\n2020-01-02,a,110\n2020-01-02,b,96\n")
add_example_test(portfolio_stacked portfolio FAILS ARGS ${inputs}/stacked.csv --values prices
  EXPECT "2020-01-01 has several rows")
file(WRITE ${inputs}/two_prices.csv "Date,A.Open,A.Close\n${prices}")
add_example_test(portfolio_two_prices portfolio FAILS ARGS ${inputs}/two_prices.csv --values prices
  EXPECT "A.Open is no asset")
file(WRITE ${inputs}/one_share.csv "Date,Close,Volume\n${prices}")
add_example_test(portfolio_volume portfolio FAILS ARGS ${inputs}/one_share.csv --values prices
  EXPECT "Volume is no asset")
add_example_test(portfolio_wrong_values portfolio FAILS ARGS ${inputs}/returns.csv --values prices
  EXPECT "prices must be above 0")

# What the examples share.
add_example_test(bad_number own_learner FAILS ARGS --noise nan EXPECT "--noise must be a number")
add_example_test(keeps_input beamforming FAILS
  ARGS ${inputs}/channel.csv --checkpoint ${inputs}/../inputs/channel.csv EXPECT "would overwrite")
add_example_test(only_png own_learner FAILS ARGS --plot data.csv EXPECT "must end in .png")
add_example_test(text_stays_text own_learner ARGS --plot "|it's`a`@b_1.png" EXPECT "|it's`a`@b_1.png")
add_example_test(no_gnuplot own_learner FAILS EXPECT "pictures need gnuplot")
set_tests_properties(example_no_gnuplot PROPERTIES ENVIRONMENT PATH=${inputs})
