package stratal;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Map;
import org.wali.SerDe;
import org.wali.UpdateType;

/** The benchmark's record: 128 bytes, of which the first eight are its id. */
record Item(Long id, byte[] body) {
  static final int BODY_BYTES = 120;

  /** Writes whole items. The benchmark only creates, so no update type is stored. */
  static final class Codec implements SerDe<Item> {
    @Override
    public void serializeEdit(Item previous, Item item, DataOutputStream out) throws IOException {
      serializeRecord(item, out);
    }

    @Override
    public void serializeRecord(Item item, DataOutputStream out) throws IOException {
      out.writeLong(item.id());
      out.write(item.body());
    }

    @Override
    public Item deserializeEdit(DataInputStream in, Map<Object, Item> current, int version)
        throws IOException {
      return deserializeRecord(in, version);
    }

    @Override
    public Item deserializeRecord(DataInputStream in, int version) throws IOException {
      Item item = new Item(in.readLong(), new byte[BODY_BYTES]);
      in.readFully(item.body());
      return item;
    }

    @Override
    public Object getRecordIdentifier(Item item) {
      return item.id();
    }

    @Override
    public UpdateType getUpdateType(Item item) {
      return UpdateType.CREATE;
    }

    @Override
    public String getLocation(Item item) {
      return null;
    }

    @Override
    public int getVersion() {
      return 1;
    }
  }
}
