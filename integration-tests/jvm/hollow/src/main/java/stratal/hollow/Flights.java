package stratal.hollow;

import com.netflix.hollow.core.write.objectmapper.HollowPrimaryKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The data models of benchmarks/hollow/src/model.rs. A revision is added to every hundredth distance. */
final class Flights {
  private Flights() {}

  @HollowPrimaryKey(fields = {"timeHour", "carrier", "flight"})
  static final class Flight {
    int year, month, day, depTime, schedDepTime, depDelay, arrTime, schedArrTime, arrDelay;
    String carrier;
    int flight;
    String tailnum, origin, dest;
    int airTime, distance, hour, minute;
    String timeHour;

    Flight(String[] row, int extraDistance) {
      year = number(row[0]);
      month = number(row[1]);
      day = number(row[2]);
      depTime = number(row[3]);
      schedDepTime = number(row[4]);
      depDelay = number(row[5]);
      arrTime = number(row[6]);
      schedArrTime = number(row[7]);
      arrDelay = number(row[8]);
      carrier = row[9];
      flight = number(row[10]);
      tailnum = row[11].equals("NA") ? null : row[11];
      origin = row[12];
      dest = row[13];
      airTime = number(row[14]);
      distance = number(row[15]) + extraDistance;
      hour = number(row[16]);
      minute = number(row[17]);
      timeHour = row[18];
    }
  }

  /** One carrier's departures in one hour. */
  @HollowPrimaryKey(fields = {"timeHour", "carrier"})
  static final class Wave {
    String timeHour;
    String carrier;
    List<Flight> flights = new ArrayList<>();
    Set<String> planes = new HashSet<>();
    Map<String, Integer> milesByDest = new HashMap<>();
  }

  /** The mapper stores this as null. */
  private static int number(String cell) {
    return cell.equals("NA") ? Integer.MIN_VALUE : Integer.parseInt(cell);
  }

  /** With strings of its own, as a key from a request has. */
  static Object[] key(String[] row) {
    return new Object[] {new String(row[18].toCharArray()), new String(row[9].toCharArray()), number(row[10])};
  }

  static List<?> records(String type, List<String[]> rows, int revision) {
    List<Flight> flights = new ArrayList<>();
    for (int row = 0; row < rows.size(); row++) {
      flights.add(new Flight(rows.get(row), row % 100 == 0 ? revision : 0));
    }
    return type.equals("Flight") ? flights : waves(flights);
  }

  /** The records that a revision changes. */
  static List<?> changed(String type, List<String[]> rows, int revision) {
    Set<String> waves = new HashSet<>();
    List<Flight> flights = new ArrayList<>();
    for (int row = 0; row < rows.size(); row += 100) {
      flights.add(new Flight(rows.get(row), revision));
      waves.add(rows.get(row)[18] + rows.get(row)[9]);
    }
    if (type.equals("Flight")) {
      return flights;
    }
    return records(type, rows, revision).stream().filter(record -> record instanceof Wave wave && waves.contains(wave.timeHour + wave.carrier)).toList();
  }

  private static List<Wave> waves(List<Flight> flights) {
    Map<String, Wave> waves = new LinkedHashMap<>();
    for (Flight flight : flights) {
      Wave wave = waves.computeIfAbsent(flight.timeHour + flight.carrier, key -> new Wave());
      wave.timeHour = flight.timeHour;
      wave.carrier = flight.carrier;
      wave.flights.add(flight);
      if (flight.tailnum != null) {
        wave.planes.add(flight.tailnum);
      }
      wave.milesByDest.merge(flight.dest, flight.distance, Integer::sum);
    }
    return new ArrayList<>(waves.values());
  }
}
