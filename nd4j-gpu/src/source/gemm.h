// The body of a product: the tile at (top, left) of out = a * b, DEPTH terms at a time.
#define SIDE (TILE / 4)
// One spare column keeps the threads that fill a tile off each other's memory banks.
SHARED total a_tile[DEPTH][TILE + 1];
SHARED total b_tile[DEPTH][TILE + 1];
int t = THREAD_ID, x = t % SIDE, y = t / SIDE;
total sums[4][4];
for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) sums[i][j] = ZERO;
for (i64 start = 0; start < k; start += DEPTH) {
    for (int e = t; e < DEPTH * TILE; e += GROUP) {
        // Neighbouring threads read along an operand's axis of unit stride.
        int d = a_step1 == 1 ? e % DEPTH : e / TILE, row = a_step1 == 1 ? e / DEPTH : e % TILE;
        a_tile[d][row] = top + row < m && start + d < k
            ? (total)a[a_at + (top + row) * a_step0 + (start + d) * a_step1] : ZERO;
        int f = b_step0 == 1 ? e % DEPTH : e / TILE, column = b_step0 == 1 ? e / DEPTH : e % TILE;
        b_tile[f][column] = left + column < n && start + f < k
            ? (total)b[b_at + (start + f) * b_step0 + (left + column) * b_step1] : ZERO;
    }
    BARRIER;
    for (int d = 0; d < DEPTH; d++) for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) {
        sums[i][j] = MULTIPLY_ADD(a_tile[d][y + SIDE * i], b_tile[d][x + SIDE * j], sums[i][j]);
    }
    BARRIER;
}
for (int i = 0; i < 4; i++) for (int j = 0; j < 4; j++) {
    i64 row = top + y + SIDE * i, column = left + x + SIDE * j;
    if (row < m && column < n) out[out_at + row * out_step0 + column * out_step1] = (element)sums[i][j];
}
