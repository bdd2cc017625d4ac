package stratal.accumulo;

import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** The local disk, without the {@code .crc} files that Hadoop would keep beside each file. */
final class LocalFiles {
  private LocalFiles() {}

  static FileSystem open() throws IOException {
    FileSystem files = new RawLocalFileSystem();
    files.initialize(URI.create("file:///"), new Configuration());
    return files;
  }
}
