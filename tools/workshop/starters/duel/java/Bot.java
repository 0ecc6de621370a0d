// A snake that heads for elbow room. It is a King of Bots program, so its fields start afresh at each move.

import java.util.ArrayDeque;
import java.util.Deque;

public class Bot {
    /** Up, right, down and left, which are the moves 0 to 3. */
    static final int[] ROW_STEP = {-1, 0, 1, 0};
    static final int[] COLUMN_STEP = {0, 1, 0, -1};

    /** A cell is row * columns + column. */
    boolean[] blocked;
    int columns;

    /** The input is map#myRow#myColumn#(myMoves)#theirRow#theirColumn#(theirMoves). */
    public Integer nextMove(String input) {
        String[] parts = input.split("#");
        // One snake starts in the bottom row and the other in the last column, just inside the wall.
        columns = Math.max(Integer.parseInt(parts[2]), Integer.parseInt(parts[5])) + 2;
        blocked = new boolean[parts[0].length()];
        for (int cell = 0; cell < blocked.length; cell++) {
            blocked[cell] = parts[0].charAt(cell) == '1';
        }
        int head = block(parts[1], parts[2], parts[3]);
        block(parts[4], parts[5], parts[6]);

        int best = 0;
        for (int move = 1; move < 4; move++) {
            if (room(beside(head, move)) > room(beside(head, best))) {
                best = move;
            }
        }
        System.out.println("going " + best);
        return best;
    }

    int beside(int cell, int move) {
        return cell + ROW_STEP[move] * columns + COLUMN_STEP[move];
    }

    /** Follows a snake from its start, marks its cells as blocked, and returns its head. */
    int block(String row, String column, String moves) {
        Deque<Integer> cells = new ArrayDeque<>();
        cells.push(Integer.parseInt(row) * columns + Integer.parseInt(column));
        for (int step = 1; step < moves.length() - 1; step++) {
            cells.push(beside(cells.peek(), moves.charAt(step) - '0'));
            boolean grows = step <= 10 || step % 3 == 1;
            if (!grows) {
                cells.removeLast();
            }
        }
        cells.forEach(cell -> blocked[cell] = true);
        return cells.peek();
    }

    /** How good it is to move to a cell. This looks only one step ahead: try counting every cell within reach. */
    int room(int cell) {
        if (blocked[cell]) {
            return -1;
        }
        int free = 0;
        for (int move = 0; move < 4; move++) {
            free += blocked[beside(cell, move)] ? 0 : 1;
        }
        return free;
    }
}
