set encoding utf8
X(i) = column(i) * x_scale
Y(i) = column(i) * y_scale
data = name . '.dat'
do for [format in 'svg pdf'] {
reset
# An SVG pixel is 1/96 inch. The font scales give both formats the stated font size.
if (format eq 'svg') {
    set terminal svg size 96 * width, 96 * height font sprintf('%s,%g', font, 1.1 * font_size) \
        fontscale 1.212 linewidth 1.33 noenhanced round background 'white'
} else {
    set terminal pdfcairo size width, height font sprintf('%s,%g', font, font_size) \
        fontscale 0.75 linewidth 2 dashlength 1.5 pointscale 0.85 noenhanced round
}
set output name . '.' . format
set key at screen 0.5, screen 1 center top maxrows key_rows Left reverse samplen 2.5 noautotitle
set border 3 linewidth 0.5; set tics nomirror out scale 0.5, 0
set grid ytics back linetype 1 linecolor rgb '#e0e0e0' linewidth 0.4
set xzeroaxis linetype 1 linecolor rgb 'black' linewidth 0.4
set style fill empty border; set errorbars 0.5; set pointintervalbox 0.01; set clip two
