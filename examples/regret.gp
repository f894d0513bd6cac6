# usage: gnuplot -c regret.gp REGRET.csv IMAGE.png
# Plots each learner's regret, in the terminal and as an image.
set datafile separator ","
set key top left Left reverse autotitle columnhead
set title "Regret on handwritten digits (lower is better)"
set xlabel "millions of rounds"
set xrange [0:*]
set yrange [0:*]
set border 3
set tics nomirror

set terminal dumb size 80, 28 nofeed
plot for [learner = 2:*] ARG1 using ($1 / 1e6):learner with points

set terminal pngcairo size 900, 560
set output ARG2
plot for [learner = 2:*] ARG1 using ($1 / 1e6):learner with linespoints linewidth 2 pointinterval 4
set print "-"
print "\nThe plot is also in " . ARG2
