package stratal.accumulo;

import java.util.HexFormat;
import java.util.Map;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Value;

/** Keys and entries as text: {@code row:family:qualifier:visibility:timestamp:deleted[:value]}. */
final class Lines {
  private static final HexFormat HEX = HexFormat.of();

  private Lines() {}

  static byte[] bytes(String hex) {
    return HEX.parseHex(hex);
  }

  static Key parseKey(String text) {
    String[] part = text.split(":");
    return new Key(bytes(part[0]), bytes(part[1]), bytes(part[2]), bytes(part[3]),
        Long.parseLong(part[4]), Boolean.parseBoolean(part[5]));
  }

  static String format(Map.Entry<Key, Value> entry) {
    Key key = entry.getKey();
    return String.join(":",
        HEX.formatHex(key.getRowData().toArray()),
        HEX.formatHex(key.getColumnFamilyData().toArray()),
        HEX.formatHex(key.getColumnQualifierData().toArray()),
        HEX.formatHex(key.getColumnVisibilityData().toArray()),
        Long.toString(key.getTimestamp()),
        Boolean.toString(key.isDeleted()),
        HEX.formatHex(entry.getValue().get()));
  }
}
