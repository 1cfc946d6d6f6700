"""Cities that the gate knows by name, so that it can tell when one stands in place of another."""

_CITIES = """
New York/NYC/Manhattan, Los Angeles/LA, San Francisco/SF, Washington/DC, Chicago, Houston, Phoenix, Philadelphia,
Dallas, San Antonio, San Diego, San Jose, Austin, Seattle, Denver, Boston, Miami, Atlanta, Portland, Las Vegas,
Detroit, Orlando, Minneapolis, Nashville, Tampa, Baltimore, Pittsburgh, Cleveland, Sacramento, Salt Lake City,
New Orleans, Honolulu, Newark, Toronto, Montreal/Montréal, Vancouver, Calgary, Ottawa, Mexico City, Bogota/Bogotá,
Lima, Santiago, Buenos Aires, Sao Paulo/São Paulo, Rio de Janeiro, London, Manchester, Birmingham, Leeds, Liverpool,
Bristol, Edinburgh, Glasgow, Dublin, Paris, Lyon, Marseille, Berlin, Hamburg, Munich/München, Frankfurt,
Cologne/Köln, Stuttgart, Amsterdam, Rotterdam, Antwerp, Brussels/Bruxelles, Zurich/Zürich, Geneva/Genève,
Vienna/Wien, Prague/Praha, Warsaw/Warszawa, Krakow/Kraków, Budapest, Madrid, Barcelona, Valencia, Seville/Sevilla,
Lisbon/Lisboa, Porto, Rome/Roma, Milan/Milano, Naples/Napoli, Athens, Istanbul, Copenhagen/København, Stockholm,
Gothenburg/Göteborg, Oslo, Bergen, Helsinki, Reykjavik, Kyiv/Kiev, Moscow, Bucharest, Cairo, Lagos, Nairobi,
Johannesburg, Cape Town, Casablanca, Dubai, Abu Dhabi, Doha, Riyadh, Tel Aviv, Karachi, Dhaka, Mumbai, Delhi,
Bangalore/Bengaluru, Chennai, Hyderabad, Kolkata, Pune, Bangkok, Singapore, Kuala Lumpur, Jakarta, Manila, Hanoi,
Hong Kong, Shenzhen, Guangzhou, Shanghai, Beijing, Taipei, Seoul, Busan, Tokyo, Osaka, Kyoto, Sydney, Melbourne,
Brisbane, Perth, Adelaide, Auckland, Wellington
"""

CITIES = {name: tuple(city.strip().split("/")) for city in _CITIES.split(",") for name in city.strip().split("/")}
"""Each name, with all the names of that city."""
